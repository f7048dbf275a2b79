// build: gcc -nostdlib -static
// Sleeps twice while an ignored timer signal keeps waking it: in nanosleep, which the
// kernel restarts, and in epoll_pwait, which it does not. Each call counts once and succeeds.
// derivation: I = 6 + 4 + 4 + 1 + 3 + 6 + 2 = 26
        .globl  _start
_start: mov     x0, #14                 // rt_sigaction(SIGALRM, ignore)
        adr     x1, ignore
        mov     x2, #0
        mov     x3, #8
        mov     x8, #134
        svc     #0
        mov     x0, #0                  // setitimer(ITIMER_REAL, every_50_ms)
        adr     x1, every_50_ms
        mov     x8, #103
        svc     #0
        adr     x0, sleep               // nanosleep(sleep)
        mov     x1, #0
        mov     x8, #101
        svc     #0
        cbnz    x0, leave
        mov     x0, #0                  // epoll_create1(0)
        mov     x8, #20
        svc     #0
        mov     x1, sp                  // epoll_pwait(it, sp, 1, 20)
        mov     x2, #1
        mov     x3, #20
        mov     x4, #0
        mov     x8, #22
        svc     #0
leave:  mov     x8, #93
        svc     #0

        .balign 8
ignore: .quad   1, 0, 0, 0
every_50_ms:
        .quad   0, 50000, 0, 50000
sleep:  .quad   0, 290000000

        .section .note.GNU-stack, "", @progbits
