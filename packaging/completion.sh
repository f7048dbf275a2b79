# shellcheck shell=bash
# Bash completion for cachecheck. Commands, options and lessons come from the program itself.

# The names in a list of names and summaries.
_cachecheck_listed() {
    sed -n 's/^ *\([a-z][a-z-]*\)  .*/\1/p'
}

# The values that option $2 of command $1 takes. It fails for a file, or free text.
_cachecheck_values() {
    case $1:$2 in
    *:--engine) echo translate step ;;
    *:--by) echo function inlined line own-line instruction data allocation field thread ;;
    *:--ignore) echo stack outside size ;;
    *:--try) echo auto ;;
    map:--level) echo l1d l2 l3 dtlb stlb ;;
    *:--call-graph) echo fp dwarf ;;
    *:--trace-format)
        echo native lackey xdin {din,sized,unsized,cores,numbered,address-first,table}{,-decimal} \
            addresses{,-hex,-binary} table-binary pinatrace ramulator-cpu drcachesim champsim
        ;;
    trace:--format) echo native lackey din xdin ;;
    report:--format) echo text csv html callgrind folded gecko ;;
    diff:--format) echo text csv ;;
    *:--machine)
        echo host generic single skylake skylake-server ice-lake golden-cove sapphire-rapids \
            zen{2..5} neoverse-n1
        ;;
    *:--sort | *:--metric)
        echo instructions loads stores splits rep_{loads,stores} {i,d,s}tlb.{accesses,misses} \
            l{1i,1d,2,3}.{accesses,reads,writes,{,read_,write_,fetch_}misses,evictions,writebacks} \
            l{1i,1d,2,3}.{prefetches,victim_hits,cold,capacity,conflict,coherence} \
            memory.{reads,writes} invalidations upgrades \
            time.{,memory_,l2_,l3_,dram_,tlb_,fault_}ns branches branch_misses
        ;;
    *:--set | *:--vary)
        echo l{1i,1d,2,3}.{size,sets,ways,line,policy,write,allocate,inclusion,prefetch}= \
            l{1i,1d,2,3}.{victims,latency}= l1d.unified= {i,d,s}tlb.{entries,ways,policy,latency}= \
            memory.{page,huge,split_huge,placement,zero_page,seed,writebacks,data_only,latency,walk}= \
            memory.{parallel_misses,parallel_walks,fault}= {l2,l3,memory}.bandwidth= \
            core.{frequency,width,window,mispredict,forward,float,divide}= \
            prefetcher.{distance,stride,streams}= threads.{quantum,protocol}=
        ;;
    *) return 1 ;;
    esac
}

_cachecheck() {
    local program=${COMP_WORDS[0]/#\~/$HOME} command=${COMP_WORDS[1]} word=$2 option=$3 words='' i
    # Bash makes the = of --by=line a word of its own.
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    COMPREPLY=()
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        ((i + 1 < COMP_CWORD)) || [[ $word == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
        return
    done
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        words="--help --version $("$program" --help | _cachecheck_listed)"
    elif words=$(_cachecheck_values "$command" "$option"); then
        [[ $words != *= ]] || compopt -o nospace 2>/dev/null
    elif [[ $word == -* ]]; then
        words=$("$program" "$command" --usage 2>/dev/null | grep -oE -- '--[A-Za-z][A-Za-z0-9-]*')
    elif [[ $command == lesson && $option != -* ]]; then
        words=$("$program" lesson | _cachecheck_listed)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _cachecheck cachecheck
