// Reads a size in MB, and prints that much output as numbered lines, in blocks of 1 MB.
#include <cstdio>
#include <string>

int main() {
    int megabytes = 0;
    std::scanf("%d", &megabytes);
    std::string block;
    for (int line = 0; line < 100000; line++) block += std::to_string(100000000 + line) + '\n';
    while (megabytes--) std::fwrite(block.data(), 1, block.size(), stdout);
}
