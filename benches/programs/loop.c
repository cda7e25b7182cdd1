// Usage: loop PROGRAM DIRECTORY TEST_COUNT JOB_COUNT
// The baseline for grading: runs PROGRAM on each input in DIRECTORY, with no limits or checks.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc != 5) return 2;
    int test_count = atoi(argv[3]), job_count = atoi(argv[4]), job = job_count - 1, status = 0;
    while (job > 0 && fork()) job--;
    char *command[] = {argv[1], NULL}, *environment[] = {NULL}, input[256];
    for (int test = job; test < test_count && !status; test += job_count) {
        snprintf(input, sizeof input, "%s/%d.in", argv[2], test);
        pid_t child = vfork();
        if (!child) {
            dup2(open(input, O_RDONLY), 0);
            execve(*command, command, environment);
            _exit(127);
        }
        waitpid(child, &status, 0);
    }
    while (!status && wait(&status) > 0) {}
    return status != 0;
}
