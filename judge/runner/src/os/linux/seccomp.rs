//! Denies the system calls that would bypass Landlock or outlive the run.
//!
//! It is a deny-list, because an allow-list breaks with each new libc.

use std::collections::BTreeMap;
use std::io;

use anyhow::Result;
use libc::*;
use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule,
    TargetArch,
};

use crate::os::Stage;
use crate::os::unix::TERMINATION_SIGNALS;

/// A placeholder for the process's own id, which is not known until after the fork.
const OWN_PID: u32 = 0x7FED_CBA9;

// Newer than `libc`'s tables. These have one number on every architecture.
const SYS_FCHMODAT2: c_long = 452;
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;
const SYS_FILE_SETATTR: c_long = 469;

#[rustfmt::skip]
const ALWAYS_DENIED: &[c_long] = &[
    // The network, and io_uring, which can open sockets.
    SYS_socket, SYS_io_uring_setup,
    // Leaving the process group, which is killed as a unit.
    SYS_setsid, SYS_setpgid, SYS_unshare, SYS_setns,
    // Other processes.
    SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_pidfd_open, SYS_tkill,
    SYS_setpriority, SYS_ioprio_set,
    // Memory that no limit counts, or that outlasts the process.
    SYS_memfd_create, SYS_shmget, SYS_shmat, SYS_msgget, SYS_semget, SYS_mq_open, SYS_add_key,
    SYS_keyctl, SYS_request_key,
];

#[rustfmt::skip]
const DENIED_TO_SOLUTIONS: &[c_long] = &[
    SYS_socketpair,
    // Changes to a file that Landlock, or an old version of it, does not restrict.
    SYS_fchmod, SYS_fchmodat, SYS_FCHMODAT2, SYS_fchown, SYS_fchownat, SYS_utimensat, SYS_truncate,
    SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_SETXATTRAT, SYS_FILE_SETATTR,
    SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr, SYS_REMOVEXATTRAT,
];

/// Older forms of calls that are denied to solutions.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const LEGACY_DENIED_TO_SOLUTIONS: &[c_long] = &[
    SYS_fork, SYS_vfork, SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat,
];
#[cfg(not(target_arch = "x86_64"))]
const LEGACY_DENIED_TO_SOLUTIONS: &[c_long] = &[];

/// The calls that send a signal to the process in argument 0, and the index of the signal argument.
const SIGNAL_CALLS: [(c_long, u8); 4] = [
    (SYS_kill, 1),
    (SYS_tgkill, 2),
    (SYS_rt_sigqueueinfo, 1),
    (SYS_rt_tgsigqueueinfo, 2),
];

/// The rules of each system call. An empty list matches every use of the call.
type Rules = BTreeMap<i64, Vec<SeccompRule>>;

pub(super) fn is_supported() -> bool {
    // A kernel with seccomp filters returns EFAULT for the null pointer, and any other EINVAL.
    // SAFETY: the kernel checks the pointer.
    unsafe { prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, 0usize) };
    io::Error::last_os_error().raw_os_error() == Some(EFAULT) && get_architecture().is_ok()
}

pub(super) struct Filters {
    programs: Vec<BpfProgram>,
}

impl Filters {
    pub(super) fn new(stage: Stage) -> Result<Self> {
        // A filter cannot inspect the flags of `clone3`. After ENOSYS, libc uses `clone`.
        let unsupported_rules = Rules::from([(SYS_clone3, vec![])]);
        let mut unsupported =
            compile_filter(unsupported_rules, SeccompAction::Errno(ENOSYS as u32))?;
        unsupported.splice(0..0, build_x32_guard());
        let denied = compile_filter(
            build_denial_rules(stage)?,
            SeccompAction::Errno(EPERM as u32),
        )?;
        let mut programs = vec![denied, unsupported];
        if stage == Stage::Run {
            programs.push(compile_filter(
                build_self_kill_rules(&TERMINATION_SIGNALS)?,
                SeccompAction::KillProcess,
            )?);
        }
        Ok(Self { programs })
    }

    /// Runs between fork and exec, so it must not allocate.
    pub(super) fn apply(&mut self) -> io::Result<()> {
        self.set_own_pid(std::process::id());
        for program in &self.programs {
            seccompiler::apply_filter(program).map_err(|_| io::Error::last_os_error())?;
        }
        Ok(())
    }

    fn set_own_pid(&mut self, pid: u32) {
        for instruction in self.programs.iter_mut().flatten() {
            if instruction.k == OWN_PID {
                instruction.k = pid;
            }
        }
    }
}

/// Returns the filters that a fork server's child `pid` applies to itself, in order. Each
/// instruction is one word, which in little-endian order is a `struct sock_filter`.
pub(crate) fn encode_child_filters(pid: u32) -> Result<Vec<Vec<u64>>> {
    let mut filters = Filters::new(Stage::Run)?;
    // The server's filter denies the child every signal, so `abort` would end in a segmentation
    // fault.
    let abort_rules = build_self_kill_rules(&[SIGABRT])?;
    filters
        .programs
        .push(compile_filter(abort_rules, SeccompAction::KillProcess)?);
    filters.set_own_pid(pid);
    let programs = filters.programs.iter();
    Ok(programs
        .map(|program| program.iter().map(encode_instruction).collect())
        .collect())
}

fn encode_instruction(instruction: &seccompiler::sock_filter) -> u64 {
    u64::from(instruction.code)
        | u64::from(instruction.jt) << 16
        | u64::from(instruction.jf) << 24
        | u64::from(instruction.k) << 32
}

fn get_architecture() -> Result<TargetArch> {
    Ok(std::env::consts::ARCH.try_into()?)
}

fn compile_filter(rules: Rules, match_action: SeccompAction) -> Result<BpfProgram> {
    let filter = SeccompFilter::new(
        rules,
        SeccompAction::Allow,
        match_action,
        get_architecture()?,
    )?;
    Ok(filter.try_into()?)
}

/// On x86-64 every call has a second number, with bit 30 set, that no rule would match.
fn build_x32_guard() -> [seccompiler::sock_filter; 3] {
    let instructions = [
        (BPF_LD | BPF_W | BPF_ABS, 0, 0),
        (BPF_JMP | BPF_JGE | BPF_K, 1 << 30, 1),
        (BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS as u32, 0),
    ];
    instructions.map(
        |(opcode, operand, jump_if_false)| seccompiler::sock_filter {
            code: opcode as u16,
            jt: 0,
            jf: jump_if_false,
            k: operand,
        },
    )
}

/// Builds a rule that matches if every (argument index, operator, value) holds.
fn build_rule(comparisons: &[(u8, SeccompCmpOp, u32)]) -> Result<SeccompRule> {
    let mut conditions = Vec::new();
    for (index, operator, value) in comparisons.iter().cloned() {
        conditions.push(SeccompCondition::new(
            index,
            SeccompCmpArgLen::Dword,
            operator,
            value.into(),
        )?);
    }
    Ok(SeccompRule::new(conditions)?)
}

/// Matches one of `signals` to the process itself. The process then ends with SIGSYS, which
/// distinguishes it from one that was killed externally.
fn build_self_kill_rules(signals: &[c_int]) -> Result<Rules> {
    let mut rules = Rules::new();
    for (call, signal_index) in SIGNAL_CALLS {
        for &signal in signals {
            let rule = build_rule(&[(0, Eq, OWN_PID), (signal_index, Eq, signal as u32)])?;
            rules.entry(call).or_default().push(rule);
        }
    }
    Ok(rules)
}

fn build_denial_rules(stage: Stage) -> Result<Rules> {
    let mut rules: Rules = ALWAYS_DENIED.iter().map(|&call| (call, vec![])).collect();
    if stage == Stage::Compile {
        return Ok(rules);
    }
    for &call in DENIED_TO_SOLUTIONS.iter().chain(LEGACY_DENIED_TO_SOLUTIONS) {
        rules.insert(call, vec![]);
    }
    // musl forks with this call, and glibc with `clone`.
    #[cfg(target_arch = "x86_64")]
    if stage == Stage::ForkServer {
        rules.remove(&SYS_fork);
    }
    // A process may signal itself, as `abort` does, and set its own limits and scheduling.
    for (call, _) in SIGNAL_CALLS {
        rules.insert(call, vec![build_rule(&[(0, Ne, OWN_PID)])?]);
    }
    for call in [
        SYS_sched_setaffinity,
        SYS_sched_setscheduler,
        SYS_sched_setattr,
        SYS_prlimit64,
    ] {
        rules.insert(call, vec![build_rule(&[(0, Ne, OWN_PID), (0, Ne, 0)])?]);
    }
    let mut denied_prctl = vec![(0, Eq, PR_SET_PDEATHSIG as u32)];
    if stage == Stage::ForkServer {
        // Each child asks to be killed when the server ends.
        denied_prctl.push((1, Ne, SIGKILL as u32));
    } else {
        // `clone` may create a thread, but not a process.
        rules.insert(
            SYS_clone,
            vec![build_rule(&[(0, MaskedEq(CLONE_THREAD as u64), 0)])?],
        );
    }
    rules.insert(SYS_prctl, vec![build_rule(&denied_prctl)?]);
    // These direct a descriptor's signals to another process: F_SETOWN, F_SETOWN_EX, FIOSETOWN
    // and SIOCSPGRP.
    for (call, command) in [
        (SYS_fcntl, 8),
        (SYS_fcntl, 15),
        (SYS_ioctl, 0x8901),
        (SYS_ioctl, 0x8902),
    ] {
        rules
            .entry(call)
            .or_default()
            .push(build_rule(&[(1, Eq, command)])?);
    }
    Ok(rules)
}
