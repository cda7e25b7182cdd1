// Compares the output with the answer line by line, ignoring trailing spaces, CRs and NULs, and
// trailing blank lines. The default validator would also ignore other differences in spacing.
#include <fstream>
#include <iostream>
#include <string>

// Reads a line without its ignored suffix. At the end of the text, clears it and returns false.
static bool next_line(std::istream &text, std::string &line) {
    line.clear();
    bool is_read = static_cast<bool>(std::getline(text, line));
    line.erase(line.find_last_not_of(std::string(" \r\0", 3)) + 1);
    return is_read;
}

int main(int count, char **arguments) {
    if (count < 4) return 1;
    std::ios::sync_with_stdio(false);
    std::ifstream answer(arguments[2], std::ios::binary);
    if (!answer) return 1;
    std::string expected, found;
    for (long number = 1;; number++) {
        bool has_expected = next_line(answer, expected), has_found = next_line(std::cin, found);
        if (!has_expected && !has_found) return 42;
        if (expected == found) continue;
        std::ofstream(std::string(arguments[3]) + "/judgemessage.txt")
            << "line " << number << ": expected \"" << expected.substr(0, 60) << "\", found \""
            << found.substr(0, 60) << "\"\n";
        return 43;
    }
}
