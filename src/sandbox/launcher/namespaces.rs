//! Isolation by user, mount and PID namespaces. Programs get a private root directory that contains
//! only the paths allowed by the path policy.

use std::ffi::CStr;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::CWD;
use rustix::mount::{self, MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags};
use rustix::process::{chroot, getegid, geteuid};
use rustix::thread::UnshareFlags;

use super::directories::{SandboxDirectories, WRITABLE_NAMES, create_directories};
use super::errno::check_errno;
use crate::sandbox::path_policy::{DEVICE_PATHS, PathEntries, PathKind, TEMPORARY_PATHS};

/// The user and group id inside the namespace. It is not 0, so a program loses the launcher's
/// capabilities on `exec`.
const NAMESPACE_USER_ID: u32 = 1000;

/// The mount point on which the new root is assembled. Every host has `/proc`, and no path policy
/// needs it.
const STAGING_PATH: &str = "/proc";
/// The new root, a directory of the tmpfs at `STAGING_PATH`.
const NEW_ROOT_PATH: &CStr = c"/proc/root";

/// The working directory, as programs see it.
const WORK_PATH: &str = "/sandbox/work";

/// The symbolic links in `/dev`, each with its target.
const DEVICE_LINKS: &[(&str, &str)] = &[
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
];

/// Enters new user and mount namespaces, and makes the next child PID 1 of a new PID namespace.
///
/// Network and IPC namespaces take milliseconds to create, so the seccomp filter denies those
/// system calls instead.
pub fn enter_namespaces() -> Result<()> {
    let (user_id, group_id) = (geteuid().as_raw(), getegid().as_raw());
    let flags = UnshareFlags::NEWUSER | UnshareFlags::NEWNS | UnshareFlags::NEWPID;
    // SAFETY: the descriptor table stays as it is, and there is only one thread.
    unsafe { rustix::thread::unshare_unsafe(flags) }.context("cannot create a user namespace")?;
    fs::write("/proc/self/setgroups", "deny")
        .and_then(|()| {
            fs::write(
                "/proc/self/uid_map",
                format!("{NAMESPACE_USER_ID} {user_id} 1"),
            )
        })
        .and_then(|()| {
            fs::write(
                "/proc/self/gid_map",
                format!("{NAMESPACE_USER_ID} {group_id} 1"),
            )
        })
        .context("cannot map the user into its namespace")
}

/// Builds a read-only root directory that contains `path_entries`, the devices, `/proc` and the
/// sandbox's directories, and makes it this process's root.
pub fn set_up_root(path_entries: &PathEntries) -> Result<SandboxDirectories> {
    let propagation = MountPropagationFlags::PRIVATE | MountPropagationFlags::REC;
    mount::mount_change("/", propagation).context("cannot mount in the namespace")?;
    mount::mount(
        "tmpfs",
        STAGING_PATH,
        "tmpfs",
        MountFlags::NOSUID,
        c"mode=700",
    )?;
    let root = Path::new(NEW_ROOT_PATH.to_str()?);
    fs::create_dir_all(root.join("sandbox"))?;
    fs::create_dir(root.join("proc"))?;
    // `program_directory` is opened before the root is bind-mounted read-only, so it stays
    // writable.
    let SandboxDirectories {
        program_directory, ..
    } = create_directories(&root.join("sandbox"))?;
    mount::mount_bind(root, root)?;

    for path in TEMPORARY_PATHS {
        fs::create_dir_all(root.join(&path[1..]))?;
    }
    for (path, kind) in path_entries {
        let path = Path::new(path);
        expose_path(root, path, kind)
            .with_context(|| format!("cannot mount {}", path.display()))?;
    }
    for device in DEVICE_PATHS {
        expose_path(root, Path::new(device), &PathKind::File)?;
    }
    for (link, target) in DEVICE_LINKS {
        expose_path(root, Path::new(link), &PathKind::Symlink(target.into()))?;
    }
    let proc_flags = MountFlags::NOSUID | MountFlags::NODEV;
    let proc_options = c"subset=pid,hidepid=ptraceable";
    mount::mount("proc", root.join("proc"), "proc", proc_flags, proc_options)
        .context("cannot mount /proc")?;
    make_read_only(NEW_ROOT_PATH).context("cannot make the root read-only")?;
    let writable_paths = [WORK_PATH, TEMPORARY_PATHS[0], TEMPORARY_PATHS[1]];
    mount_writable_directories(root, writable_paths).context("cannot mount /tmp")?;
    chroot(root)?;
    Ok(SandboxDirectories {
        program_path: PathBuf::from("/sandbox/program"),
        writable_paths: writable_paths.map(PathBuf::from),
        program_directory,
    })
}

/// Mounts a subdirectory of one new tmpfs at each of `paths`, so that one `statfs` measures all.
fn mount_writable_directories(root: &Path, paths: [&str; 3]) -> Result<()> {
    let storage_path = Path::new(STAGING_PATH).join("writable");
    fs::create_dir(&storage_path)?;
    // The supervisor enforces the file limit; `nr_inodes` only bounds growth between measurements.
    let (flags, options) = (MountFlags::NOSUID | MountFlags::NODEV, c"nr_inodes=65536");
    mount::mount("tmpfs", &storage_path, "tmpfs", flags, options)?;
    for (name, path) in WRITABLE_NAMES.iter().zip(paths) {
        let (directory, target) = (storage_path.join(name), root.join(&path[1..]));
        fs::create_dir(&directory)?;
        // Readable host paths under `path`, such as a toolchain, stay visible.
        for entry in fs::read_dir(&target)? {
            let entry = entry?;
            let mount_point = directory.join(entry.file_name());
            match entry.file_type()?.is_dir() {
                true => fs::create_dir(&mount_point)?,
                false => drop(File::create(&mount_point)?),
            }
            let flags = OpenTreeFlags::OPEN_TREE_CLONE
                | OpenTreeFlags::AT_RECURSIVE
                | OpenTreeFlags::AT_SYMLINK_NOFOLLOW;
            let detached_mount = mount::open_tree(CWD, entry.path(), flags)?;
            let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH;
            mount::move_mount(detached_mount, "", CWD, mount_point, flags)?;
        }
        mount::mount_bind_recursive(directory, target)?;
    }
    Ok(())
}

/// Bind-mounts the host's `path` at the same path under `root`, or recreates it if it is a link.
fn expose_path(root: &Path, path: &Path, kind: &PathKind) -> Result<()> {
    let mount_point = root.join(path.strip_prefix("/")?);
    fs::create_dir_all(mount_point.parent().unwrap_or(root))?;
    match kind {
        PathKind::Symlink(target) => return Ok(symlink(target, mount_point)?),
        PathKind::Directory => fs::create_dir_all(&mount_point)?,
        PathKind::File => drop(File::create(&mount_point)?),
    }
    Ok(mount::mount_bind_recursive(path, mount_point)?)
}

/// Makes the mount at `root` and all mounts under it read-only and `nosuid`.
fn make_read_only(root: &CStr) -> std::io::Result<()> {
    let attributes = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NOSUID,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    // SAFETY: both pointers are valid for the call, and the size is that of `attributes`.
    let result = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            root.as_ptr(),
            libc::AT_RECURSIVE,
            &raw const attributes,
            size_of_val(&attributes),
        )
    };
    check_errno(result).map(drop)
}
