//! Isolation by Landlock, for hosts without user namespaces. Programs share the host's root
//! directory, and can access only the paths that a rule allows.

use std::os::fd::OwnedFd;
use std::path::Path;

use anyhow::{Context, Result};
use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, Scope,
};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::directories::SandboxDirectories;
use crate::sandbox::path_policy::{DEVICE_PATHS, PathEntries, PathKind};

/// The requested Landlock version. The seccomp filter covers what older kernels lack of it.
const LANDLOCK_ABI: ABI = ABI::V6;

/// The paths that programs may access, each with its access rights.
pub struct LandlockPolicy(Vec<(PathFd, BitFlags<AccessFs>)>);

impl LandlockPolicy {
    /// Allows reading `path_entries` and the program directory, and writing the writable
    /// directories and the devices. Also drops this process's capabilities, which `no_new_privs`
    /// then prevents it from regaining.
    pub fn new(path_entries: &PathEntries, directories: &SandboxDirectories) -> Result<Self> {
        let read_access = AccessFs::from_read(LANDLOCK_ABI);
        let mut grants = Vec::new();
        let mut add_grant =
            |path: &Path, access| PathFd::new(path).map(|fd| grants.push((fd, access)));
        for (path, kind) in path_entries {
            match kind {
                PathKind::Directory => add_grant(Path::new(path), read_access)?,
                PathKind::File => add_grant(
                    Path::new(path),
                    read_access & AccessFs::from_file(LANDLOCK_ABI),
                )?,
                PathKind::Symlink(_) => {}
            }
        }
        for device in DEVICE_PATHS {
            add_grant(Path::new(device), AccessFs::ReadFile | AccessFs::WriteFile)?;
        }
        add_grant(&directories.program_path, read_access)?;
        for path in &directories.writable_paths {
            add_grant(path, AccessFs::from_all(LANDLOCK_ABI))?;
        }
        let no_capabilities = CapabilitySets {
            effective: CapabilitySet::empty(),
            permitted: CapabilitySet::empty(),
            inheritable: CapabilitySet::empty(),
        };
        rustix::thread::set_capabilities(None, no_capabilities)
            .context("cannot drop capabilities")?;
        Ok(Self(grants))
    }

    /// Creates the ruleset for one run. Fails if the kernel does not support Landlock.
    pub fn create_ruleset(&self) -> Result<LandlockRuleset> {
        let mut ruleset = Ruleset::default()
            .handle_access(AccessFs::from_all(LANDLOCK_ABI))?
            .handle_access(AccessNet::from_all(LANDLOCK_ABI))?
            .scope(Scope::from_all(LANDLOCK_ABI))?
            .create()?;
        for (path, access) in &self.0 {
            ruleset = ruleset.add_rule(PathBeneath::new(path, *access))?;
        }
        let descriptor = Option::from(ruleset.try_clone()?);
        Ok(LandlockRuleset {
            descriptor: descriptor.context("the kernel lacks Landlock, or it is disabled")?,
            ruleset,
            proc_directory: None,
        })
    }
}

/// The Landlock ruleset of one run.
pub struct LandlockRuleset {
    ruleset: RulesetCreated,
    /// The descriptor that the child passes to `landlock_restrict_self`.
    pub descriptor: OwnedFd,
    /// Kept open because the kernel could otherwise give the directory a new inode, which the rule
    /// would not cover.
    proc_directory: Option<PathFd>,
}

impl LandlockRuleset {
    /// Allows reading `/proc/{pid}`, because runtimes and sanitizers read `/proc/self`.
    pub fn allow_proc_directory(&mut self, pid: i32) -> Result<()> {
        let directory = self
            .proc_directory
            .insert(PathFd::new(format!("/proc/{pid}"))?);
        let read_access = AccessFs::ReadFile | AccessFs::ReadDir;
        (&mut self.ruleset).add_rule(PathBeneath::new(&*directory, read_access))?;
        Ok(())
    }
}
