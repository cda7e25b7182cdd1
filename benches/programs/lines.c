// Prints the number of lines in standard input.
#include <stdio.h>

int main(void) {
    static char block[1 << 16];
    long line_count = 0;
    for (size_t size; (size = fread(block, 1, sizeof block, stdin));)
        for (size_t index = 0; index < size; index++) line_count += block[index] == '\n';
    printf("%ld\n", line_count);
}
