//! Converts a policy's paths to a Landlock ruleset.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr,
    RulesetCreatedAttr, Scope, path_beneath_rules,
};
use rustix::fs::{FsWord, Mode, OFlags};

use crate::os::{Policy, SYSTEM_PATHS};

/// An older kernel enforces the subset of these access rights that it supports.
const REQUESTED_ABI: ABI = ABI::V6;

/// The `f_type` of a 9p file system in statfs(2).
const V9FS_MAGIC: FsWord = 0x0102_1997;

pub(super) fn is_supported() -> bool {
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(ABI::V1))
        .and_then(Ruleset::create)
        .is_ok()
}

/// Opens the paths of `policy` that lie on 9p, such as those under `/mnt/c` in WSL.
///
/// A rule is attached to an inode, and 9p creates a new inode whenever it looks up a path that no
/// process has open. The descriptors must therefore be opened before the ruleset is built.
pub(super) fn pin_9p_paths(policy: &Policy) -> Vec<OwnedFd> {
    let policy_paths = policy.readable_paths.iter().chain(&policy.writable_paths);
    let system_paths = SYSTEM_PATHS.iter().map(Path::new);
    let mut descriptors = Vec::new();
    for path in policy_paths.map(PathBuf::as_path).chain(system_paths) {
        if rustix::fs::statfs(path).is_ok_and(|file_system| file_system.f_type == V9FS_MAGIC) {
            descriptors.extend(rustix::fs::open(
                path,
                OFlags::PATH | OFlags::CLOEXEC,
                Mode::empty(),
            ));
        }
    }
    descriptors
}

pub(super) fn build_ruleset(policy: &Policy) -> Result<OwnedFd> {
    let read_access = AccessFs::from_read(REQUESTED_ABI);
    let full_access = AccessFs::from_all(REQUESTED_ABI);
    let ruleset = Ruleset::default()
        .handle_access(full_access)?
        .handle_access(AccessNet::from_all(REQUESTED_ABI))?
        .scope(Scope::from_all(REQUESTED_ABI))?
        .create()?
        .add_rules(path_beneath_rules(SYSTEM_PATHS, read_access))?
        .add_rules(path_beneath_rules(&policy.readable_paths, read_access))?
        .add_rules(path_beneath_rules(["/dev/null"], full_access))?
        .add_rules(path_beneath_rules(&policy.writable_paths, full_access))?;
    Option::from(ruleset).context("Landlock is not available")
}
