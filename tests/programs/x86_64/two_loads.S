// build: cc -nostdlib -static
// 100,000 executions of one instruction with two loads, and no other access.
    .globl _start
_start:
    mov $100000, %ecx
1:  mov %rsp, %rsi
    mov %rsp, %rdi
    cmpsb
    dec %ecx
    jnz 1b
    mov $60, %eax
    xor %edi, %edi
    syscall
