// Usage: pipes SOLUTION INTERACTOR INPUT
// The baseline for interaction: two unsandboxed processes, each reading the other's output.
#include <sys/wait.h>
#include <unistd.h>

static void spawn_process(char **command, int input, int output) {
    if (fork()) return;
    dup2(input, 0);
    dup2(output, 1);
    execv(*command, command);
    _exit(127);
}

int main(int argc, char **argv) {
    int solution_pipe[2], interactor_pipe[2], status = 0;
    if (argc != 4 || pipe(solution_pipe) || pipe(interactor_pipe)) return 2;
    spawn_process((char *[]){argv[1], NULL}, interactor_pipe[0], solution_pipe[1]);
    spawn_process(argv + 2, solution_pipe[0], interactor_pipe[1]);
    while (!status && wait(&status) > 0) {}
    return status != 0;
}
