#include "support/results.h"

#include <unistd.h>

// The build is up to date, and must stay as the make that runs the tests has left it.
#define MAKE "MAKEFLAGS= make -s -C '" SOURCE_DIR "' -o '" CACHECHECK "' BUILD='" BUILD_DIR "'"

static void need_checkout(void) {
    if (!is_installed("make") || access(SOURCE_DIR "/Makefile", R_OK) != 0)
        skip_because("there is no make, or no checkout");
}

static const char *files_under(const char *folder) {
    return checked_output(run_shell("cd '%s' && find . -type f | sort", folder));
}

TEST(what_is_installed_works_and_is_removed_again) {
    need_checkout();
    const char *root = scratch_path("a root");
    checked_output(run_shell("umask 077; " MAKE " install DESTDIR='%s' PREFIX=/opt", root));
    const char *files = files_under(root);
    assert_contains(files, "./opt/share/bash-completion/completions/cachecheck\n");
    assert_contains(files, "./opt/share/doc/cachecheck/docs/commands.md\n");
    assert_string_equal(run_shell("find '%s/opt' ! -perm -o=r", root).out, "");
    assert_contains(checked_output(run_shell("echo ' L 0,1' | '%s/opt/bin/cachecheck' sim -q "
                                             "--machine zen3 --trace - -o -",
                                             root)),
                    "\"l1d.misses\": 1,");

    const char *page = file_content(scratch_path("a root/opt/share/man/man1/cachecheck.1"));
    assert_contains(page, ".SS diff\n.B cachecheck diff [OPTION...] OLD NEW\n");
    assert_contains(page, ".TP\n.B \\-o, \\-\\-output=FILE\n");
    assert_string_equal(
        run_shell("grep -E '@[A-Z]+@' '%s/opt/share/man/man1/cachecheck.1'", root).out, "");

    checked_output(run_shell(MAKE " uninstall DESTDIR='%s' PREFIX=/opt", root));
    assert_string_equal(files_under(root), "");
}

TEST(the_package_names_its_libraries) {
    need_checkout();
    if (!is_installed("dpkg-shlibdeps"))
        skip_because("this is not Debian or Ubuntu");
    const char *work = scratch_path("deb");
    checked_output(run_shell(MAKE " install DESTDIR='%1$s/root' PREFIX=/usr && '" SOURCE_DIR
                                  "/packaging/deb.sh' '%1$s' '%1$s'",
                             work));
    const char *depends = checked_output(run_shell("dpkg-deb -f '%s'/*.deb Depends", work));
    assert_contains(depends, "libdw1");
    assert_contains(depends, "libarchive13"); // which is loaded on demand
    assert_contains(checked_output(run_shell("dpkg-deb -c '%s'/*.deb", work)),
                    " ./usr/share/man/man1/cachecheck.1.gz\n");
}

// What Tab offers after `words`, the last of which is being typed.
static const char *completions(const char *words) {
    need_checkout();
    return checked_output(run_shell(
        "bash -c '. \"$1\"; shift; COMP_WORDS=(\"$@\") COMP_CWORD=$(($# - 1)); _cachecheck \"$1\" "
        "\"${@: -1}\" \"${@: -2:1}\"; echo \"${COMPREPLY[@]}\" \"\"' bash '" SOURCE_DIR
        "/packaging/completion.sh' \"$CACHECHECK\" %s",
        words));
}

TEST(bash_completes_commands_options_and_values) {
    assert_string_equal(completions("rep"), "report \n");
    assert_string_equal(completions("sim --fi"), "--fixed-layout \n");
    assert_string_equal(completions("report --by = da"), "data \n");
    assert_string_equal(completions("trace --format l"), "lackey \n");
    assert_string_equal(completions("lesson rows"), "rows-vs-columns \n");
    assert_string_equal(completions("sim -- ls --fi"), "\n");
    assert_string_equal(completions("report res"), "\n"); // bash then offers files
}

static void assert_offers_each(const char *words, const char *lister) {
    char *offered = string_format(" %s", completions(words));
    char *names = string_copy(checked_output(run_shell("%s", lister))), *rest = names;
    assert_true(*names);
    for (const char *name; (name = strsep(&rest, "\n")) && *name;) {
        // As a whole word, or rep_loads would pass for loads. A key is offered with its '='.
        char *word = string_format(" %s ", name), *key = string_format(" %s=", name);
        if (!strstr(offered, key))
            assert_contains(offered, word);
        free(word);
        free(key);
    }
    free(names);
    free(offered);
}

#define RESULT "echo ' L 0,1' | \"$CACHECHECK\" sim -q --why --machine generic --trace - -o -"

TEST(bash_knows_every_preset_metric_and_key) {
    assert_offers_each("sim --machine ''",
                       "ls '" SOURCE_DIR "/src/sim/machine/presets' | cut -d . -f 1");
    assert_offers_each("report --sort ''",
                       RESULT " | sed -n '/\"totals\": {/,/}/p' | sed 1d | cut -s -d '\"' -f 2");
    assert_offers_each("sim --set ''",
                       RESULT " | sed -n '/\"machine\"/,/}/p' | cut -s -d '\"' -f 2 "
                              "| grep -F .");
}
