// build: cc -O1 -g
// Its hottest function, variable and source file have names that are markup, formulas or commands.
#define AWKWARD "<script>a,b;'c' `id` \033[31m\377"

volatile long grid[256][256] __asm__("\"=var" AWKWARD "\"");
__attribute__((noinline)) long walk(void) __asm__("\"=fun" AWKWARD "\"");

int main(void) {
    return (int)walk();
}

#line 1 "=file<script>a,b;'c' \"q\" `id` \033[31m\377.c"
long walk(void) {
    long sum = 0;
    for (int column = 0; column < 256; column++)
        for (int row = 0; row < 256; row++)
            sum += grid[row][column];
    return sum;
}
