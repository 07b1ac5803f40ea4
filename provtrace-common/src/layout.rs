//! The kernel fields that the probes read.
//!
//! Rust has no CO-RE, so the recorder finds each offset in the kernel's BTF and fills it into their code.

/// The offset of a field that this kernel lacks.
pub const ABSENT: u32 = u32::MAX;

pub type Layout = [u32; Field::ALL.len()];

macro_rules! fields {
    ($($field:ident = $($path:literal)|+,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Field { $($field),* }

        impl Field {
            pub const ALL: &[Self] = &[$(Self::$field),*];

            /// Where kernels keep it, as `struct.member.member`; the first that exists is right.
            /// A leading `?` makes the field optional.
            pub const fn paths(self) -> &'static [&'static str] {
                match self { $(Self::$field => &[$($path),+]),* }
            }
        }
    };
}

fields! {
    CallNumber = "pt_regs.orig_ax" | "pt_regs.syscallno",
    FirstArgument = "pt_regs.di" | "pt_regs.orig_x0",
    ThreadMode = "task_struct.thread_info.status" | "task_struct.thread_info.flags",
    TaskTgid = "task_struct.tgid",
    TaskThread = "task_struct.pid",
    TaskPid = "task_struct.thread_pid",
    TaskSignal = "task_struct.signal",
    TaskExitCode = "task_struct.exit_code",
    TaskMemory = "task_struct.mm",
    TaskFiles = "task_struct.files",
    TaskFs = "task_struct.fs",
    TaskNamespaces = "task_struct.nsproxy",
    TaskCredentials = "task_struct.cred",
    UserId = "cred.uid",
    GroupId = "cred.gid",
    EffectiveUserId = "cred.euid",
    EffectiveGroupId = "cred.egid",
    Capabilities = "cred.cap_permitted",
    UserNamespace = "cred.user_ns",
    PidLevel = "pid.level",
    PidNumbers = "pid.numbers",
    SignalLive = "signal_struct.live",
    SignalFlags = "signal_struct.flags",
    SignalExitCode = "signal_struct.group_exit_code",
    MemoryExe = "mm_struct.exe_file",
    MemoryArgStart = "mm_struct.arg_start",
    MemoryArgEnd = "mm_struct.arg_end",
    MemoryEnvStart = "mm_struct.env_start",
    MemoryEnvEnd = "mm_struct.env_end",
    ExecFilename = "linux_binprm.filename",
    ExecInterpreter = "linux_binprm.interp",
    FilesTable = "files_struct.fdt",
    TableSize = "fdtable.max_fds",
    TableFiles = "fdtable.fd",
    FsRoot = "fs_struct.root",
    FsCwd = "fs_struct.pwd",
    PathMount = "path.mnt",
    PathDentry = "path.dentry",
    FilePath = "file.f_path",
    FileInode = "file.f_inode",
    FileMode = "file.f_mode",
    FileFlags = "file.f_flags",
    FilePrivate = "file.private_data",
    InodeMode = "inode.i_mode",
    InodeSuper = "inode.i_sb",
    InodeNumber = "inode.i_ino",
    InodeGeneration = "inode.i_generation",
    InodeCtimeSeconds = "inode.i_ctime_sec" | "inode.__i_ctime.tv_sec" | "inode.i_ctime.tv_sec",
    InodeCtimeNanoseconds = "inode.i_ctime_nsec" | "inode.__i_ctime.tv_nsec" | "inode.i_ctime.tv_nsec",
    SuperDevice = "super_block.s_dev",
    SuperMagic = "super_block.s_magic",
    DentrySequence = "dentry.d_seq",
    DentryHashed = "dentry.d_hash.pprev",
    DentryParent = "dentry.d_parent",
    DentryHashAndLength = "dentry.d_name.hash_len",
    DentryName = "dentry.d_name.name",
    DentryInode = "dentry.d_inode",
    NamespacesMount = "nsproxy.mnt_ns",
    MountNamespaceEvent = "mnt_namespace.event",
    MountVfs = "mount.mnt",
    MountRoot = "mount.mnt.mnt_root",
    MountParent = "mount.mnt_parent",
    MountPoint = "mount.mnt_mountpoint",
    MountChildren = "mount.mnt_mounts",
    MountSibling = "mount.mnt_child",
    SocketType = "socket.type",
    SocketSock = "socket.sk",
    SockFamily = "sock_common.skc_family",
    SockNet = "sock_common.skc_net",
    SockLocalPort = "sock_common.skc_num",
    SockRemotePort = "sock_common.skc_dport",
    SockRemoteAddress = "sock_common.skc_daddr",
    SockRemoteAddress6 = "?sock_common.skc_v6_daddr",
    UnixPeer = "unix_sock.peer",
    UnixAddress = "unix_sock.addr",
    UnixAddressLength = "unix_address.len",
    UnixAddressName = "unix_address.name",
    RequestFile = "?io_kiocb.file",
    RequestOpcode = "?io_kiocb.opcode",
    RequestFlags = "?io_kiocb.flags",
    RequestResult = "?io_kiocb.cqe.res",
    RequestFd = "?io_kiocb.cqe.fd",
    FilenameText = "filename.name",
}
