//! The seccomp rules that decide which system calls a program may make. Namespaces and Landlock
//! share them, so that verdicts do not depend on the isolation.

use libc::*;

use super::bpf::{
    ArgumentCondition, BypassToken, SeccompAction, SeccompFilter, SeccompFilterBuilder,
};

/// The index of the argument that carries the [`BypassToken`].
const TOKEN_ARGUMENT_INDEX: u32 = 4;
/// Restricted system calls that the launcher needs, and that are allowed with the token.
const BYPASS_SYSCALLS: &[c_long] = &[
    SYS_clone,
    SYS_ptrace,
    SYS_kill,
    SYS_fchmodat,
    SYS_setpgid,
    SYS_seccomp,
];

/// Also allowed with the token if `/tmp` is redirected: they are then traced, and the launcher
/// needs them to install a program.
const REDIRECT_BYPASS_SYSCALLS: &[c_long] = &[SYS_openat, SYS_mkdirat];

/// Socket operations that fail with `EACCES`. `socket` itself is in `TRACED_SYSCALLS`.
const NETWORK_SYSCALLS: &[c_long] = &[
    SYS_connect,
    SYS_bind,
    SYS_listen,
    // Descriptors in transit and enlarged socket buffers would hold memory that is not measured.
    SYS_sendmsg,
    SYS_sendmmsg,
    SYS_setsockopt,
];

/// System calls on objects that outlive a run, or that another run could open.
const SHARED_STATE_SYSCALLS: &[c_long] = &[
    SYS_shmat,
    SYS_shmctl,
    SYS_semop,
    SYS_semtimedop,
    SYS_semctl,
    SYS_msgsnd,
    SYS_msgrcv,
    SYS_msgctl,
    SYS_mq_unlink,
    SYS_add_key,
    SYS_request_key,
    SYS_keyctl,
    SYS_inotify_add_watch,
    SYS_fanotify_init,
];

/// System calls that inspect or modify other processes.
const CROSS_PROCESS_SYSCALLS: &[c_long] = &[
    SYS_ptrace,
    SYS_process_vm_readv,
    SYS_process_vm_writev,
    SYS_process_madvise,
    SYS_process_mrelease,
    SYS_kcmp,
    SYS_migrate_pages,
    SYS_move_pages,
    SYS_setpriority,
    SYS_ioprio_set,
    SYS_sched_setparam,
    SYS_sched_setscheduler,
    SYS_sched_setattr,
];

/// System calls that change the isolation or expose kernel internals.
const ADMINISTRATION_SYSCALLS: &[c_long] = &[
    SYS_mount,
    SYS_umount2,
    SYS_open_tree,
    SYS_fsopen,
    SYS_fspick,
    SYS_chroot,
    SYS_pivot_root,
    SYS_unshare,
    SYS_setns,
    SYS_seccomp,
    SYS_bpf,
    SYS_perf_event_open,
    SYS_userfaultfd,
    SYS_syslog,
    SYS_open_by_handle_at,
];

/// File modifications that Landlock, or its early versions, would not restrict.
const METADATA_SYSCALLS: &[c_long] = &[
    SYS_truncate,
    SYS_fchown,
    SYS_fchownat,
    #[cfg(target_arch = "x86_64")]
    SYS_chown,
    #[cfg(target_arch = "x86_64")]
    SYS_lchown,
    #[cfg(target_arch = "x86_64")]
    SYS_utime,
    #[cfg(target_arch = "x86_64")]
    SYS_utimes,
    #[cfg(target_arch = "x86_64")]
    SYS_futimesat,
];

/// These fail with `EOPNOTSUPP`, on which libraries fall back to simpler calls.
const UNSUPPORTED_SYSCALLS: &[c_long] = &[
    SYS_fallocate,
    SYS_setxattr,
    SYS_lsetxattr,
    SYS_fsetxattr,
    SYS_removexattr,
    SYS_lremovexattr,
    SYS_fremovexattr,
    SYS_getxattr,
    SYS_lgetxattr,
    SYS_listxattr,
    SYS_llistxattr,
];

/// These hide their arguments or memory from the supervisor. They fail with `ENOSYS`, on which
/// libraries fall back to older calls.
const UNIMPLEMENTED_SYSCALLS: &[c_long] = &[
    SYS_clone3,
    SYS_openat2,
    SYS_io_uring_setup,
    SYS_io_setup,
    SYS_memfd_secret,
    SYS_vmsplice,
    SYS_pidfd_open,
    SYS_pidfd_getfd,
    SYS_pidfd_send_signal,
];

/// These succeed without effect, because locking a system file or flushing the host's disks would
/// affect other processes.
const NO_OP_SYSCALLS: &[c_long] = &[SYS_flock, SYS_sync, SYS_syncfs];

/// The supervisor decides each of these calls in `syscall_handler::decide_syscall`.
const TRACED_SYSCALLS: &[c_long] = &[
    SYS_clone,
    #[cfg(target_arch = "x86_64")]
    SYS_fork,
    #[cfg(target_arch = "x86_64")]
    SYS_vfork,
    SYS_kill,
    SYS_tkill,
    SYS_tgkill,
    SYS_rt_sigqueueinfo,
    SYS_rt_tgsigqueueinfo,
    SYS_setpgid,
    #[cfg(target_arch = "x86_64")]
    SYS_chmod,
    SYS_fchmod,
    SYS_fchmodat,
    SYS_utimensat,
    // These are always denied, but are traced so that the verdict's message can name the facility.
    SYS_socket,
    SYS_shmget,
    SYS_semget,
    SYS_msgget,
    SYS_mq_open,
    SYS_memfd_create,
];

/// Together with an `open` that creates a file, these are all the system calls that can start to
/// use an empty directory.
const DIRECTORY_USE_SYSCALLS: &[c_long] = &[
    SYS_chdir,
    SYS_mkdirat,
    SYS_mknodat,
    SYS_linkat,
    SYS_symlinkat,
    SYS_renameat2,
    #[cfg(target_arch = "x86_64")]
    SYS_renameat,
    #[cfg(target_arch = "x86_64")]
    SYS_creat,
    #[cfg(target_arch = "x86_64")]
    SYS_mkdir,
    #[cfg(target_arch = "x86_64")]
    SYS_mknod,
    #[cfg(target_arch = "x86_64")]
    SYS_link,
    #[cfg(target_arch = "x86_64")]
    SYS_symlink,
    #[cfg(target_arch = "x86_64")]
    SYS_rename,
];

/// The system calls that open a file, each with the index of its flags argument.
pub const OPEN_SYSCALLS: &[(c_long, u32)] = &[
    (SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (SYS_open, 1),
];

/// An `open` with any of these flags may create a file.
pub const CREATION_FLAGS: i32 = O_CREAT | (O_TMPFILE & !O_DIRECTORY);

/// The system calls that fail when a process reaches its limit on address space.
pub const MAPPING_SYSCALLS: &[c_long] = &[SYS_mmap, SYS_mremap, SYS_mprotect];

/// Builds an additional filter, for one run, that traces `MAPPING_SYSCALLS` so that the supervisor
/// sees their results.
pub fn build_mapping_filter() -> SeccompFilter {
    let mut builder = SeccompFilterBuilder::new();
    builder.add_rule(MAPPING_SYSCALLS, SeccompAction::Trace);
    builder.build()
}

/// Builds the filter that a launcher installs on itself and that all its runs inherit. If
/// `redirects_paths`, it also traces the system calls that can start to use `/tmp`.
pub fn build_launcher_filter(token: BypassToken, redirects_paths: bool) -> SeccompFilter {
    let mut builder = SeccompFilterBuilder::new();
    let file_syscalls = REDIRECT_BYPASS_SYSCALLS.iter().filter(|_| redirects_paths);
    for &number in BYPASS_SYSCALLS.iter().chain(file_syscalls) {
        let has_token = ArgumentCondition::equals_u64(TOKEN_ARGUMENT_INDEX, token.0);
        builder.add_conditional_rule(number, &has_token, SeccompAction::Allow);
    }
    restrict_processes(&mut builder);
    restrict_files(&mut builder);
    for numbers in [
        SHARED_STATE_SYSCALLS,
        CROSS_PROCESS_SYSCALLS,
        ADMINISTRATION_SYSCALLS,
        METADATA_SYSCALLS,
    ] {
        builder.add_rule(numbers, SeccompAction::Fail(EPERM));
    }
    builder.add_rule(NETWORK_SYSCALLS, SeccompAction::Fail(EACCES));
    builder.add_rule(UNSUPPORTED_SYSCALLS, SeccompAction::Fail(EOPNOTSUPP));
    builder.add_rule(UNIMPLEMENTED_SYSCALLS, SeccompAction::Fail(ENOSYS));
    builder.add_rule(NO_OP_SYSCALLS, SeccompAction::FakeSuccess);
    builder.add_rule(TRACED_SYSCALLS, SeccompAction::Trace);
    if redirects_paths {
        for &(number, flags_index) in OPEN_SYSCALLS {
            builder.add_conditional_rule(
                number,
                &[ArgumentCondition::has_any_bit(flags_index, CREATION_FLAGS)],
                SeccompAction::Trace,
            );
        }
        builder.add_rule(DIRECTORY_USE_SYSCALLS, SeccompAction::Trace);
    }
    builder.build()
}

/// Adds the rules for `clone`, `prctl`, resource limits, CPU affinity and shared memory.
fn restrict_processes(builder: &mut SeccompFilterBuilder) {
    let deny = SeccompAction::Fail(EPERM);
    let namespace_flags = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET;
    let escapes_tracing =
        ArgumentCondition::has_any_bit(0, namespace_flags | CLONE_UNTRACED | CLONE_PARENT);
    builder.add_conditional_rule(SYS_clone, &[escapes_tracing], deny);
    let unshares_descriptors =
        ArgumentCondition::masked_equals(0, CLONE_THREAD | CLONE_FILES, CLONE_THREAD);
    builder.add_conditional_rule(SYS_clone, &[unshares_descriptors], deny);
    // These options would stop the supervisor from inspecting the process.
    for option in [PR_SET_DUMPABLE, PR_SET_SECCOMP] {
        builder.add_conditional_rule(SYS_prctl, &[ArgumentCondition::equals(0, option)], deny);
    }
    // A process id other than 0 may be outside the run, so the supervisor checks it.
    for number in [SYS_prlimit64, SYS_sched_setaffinity] {
        builder.add_conditional_rule(
            number,
            &[ArgumentCondition::has_any_bit(0, -1)],
            SeccompAction::Trace,
        );
    }
    // `RLIMIT_CORE` can be read but not changed, which keeps core dumps from the host's handler.
    let core_resource = RLIMIT_CORE as i32;
    let [low_is_null, high_is_null] = ArgumentCondition::equals_u64(2, 0);
    builder.add_conditional_rule(
        SYS_prlimit64,
        &[low_is_null, high_is_null],
        SeccompAction::Allow,
    );
    builder.add_conditional_rule(
        SYS_prlimit64,
        &[ArgumentCondition::equals(1, core_resource)],
        SeccompAction::FakeSuccess,
    );
    builder.add_conditional_rule(
        SYS_setrlimit,
        &[ArgumentCondition::equals(0, core_resource)],
        SeccompAction::FakeSuccess,
    );
    builder.add_conditional_rule(
        SYS_mmap,
        &[ArgumentCondition::has_any_bit(3, MAP_SHARED)],
        SeccompAction::Trace,
    );
}

/// Adds the rules for `socketpair`, `open`, `ioctl` and `fcntl`.
fn restrict_files(builder: &mut SeccompFilterBuilder) {
    // Either end of a datagram pair can send to any address; a connected pair cannot. The mask
    // 15 removes `SOCK_CLOEXEC` and `SOCK_NONBLOCK` from the type.
    for socket_type in [SOCK_STREAM, SOCK_SEQPACKET] {
        let conditions = [
            ArgumentCondition::equals(0, AF_UNIX),
            ArgumentCondition::masked_equals(1, 15, socket_type),
        ];
        builder.add_conditional_rule(SYS_socketpair, &conditions, SeccompAction::Allow);
    }
    builder.add_rule(&[SYS_socketpair], SeccompAction::Fail(EACCES));

    // `O_TRUNC` truncates even without write access, and early Landlock versions do not check it.
    for &(number, flags_index) in OPEN_SYSCALLS {
        for access_mode in [O_RDONLY, O_ACCMODE] {
            let truncates = ArgumentCondition::masked_equals(
                flags_index,
                O_ACCMODE | O_TRUNC,
                access_mode | O_TRUNC,
            );
            builder.add_conditional_rule(number, &[truncates], SeccompAction::Fail(EACCES));
        }
    }

    for request in [TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX] {
        let is_request = ArgumentCondition::equals(1, request as i32);
        builder.add_conditional_rule(SYS_ioctl, &[is_request], SeccompAction::Allow);
    }
    builder.add_rule(&[SYS_ioctl], SeccompAction::Fail(ENOTTY));

    let descriptor_commands = [F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL];
    for command in descriptor_commands
        .into_iter()
        .chain([F_GETLK, F_GETPIPE_SZ])
    {
        builder.add_conditional_rule(
            SYS_fcntl,
            &[ArgumentCondition::equals(1, command)],
            SeccompAction::Allow,
        );
    }
    for lock_command in [F_SETLK, F_SETLKW, F_OFD_SETLK, F_OFD_SETLKW] {
        builder.add_conditional_rule(
            SYS_fcntl,
            &[ArgumentCondition::equals(1, lock_command)],
            SeccompAction::FakeSuccess,
        );
    }
    builder.add_rule(&[SYS_fcntl], SeccompAction::Fail(EINVAL));
}
