//! Describing a command to the server, and the entry point through which the server calls it.

use std::ffi::CStr;

use libc::c_int;
use redis_module::raw;
use redis_rl_core::grammar::syntax::{ArgKind, ArgSpec};

use super::OK;
use super::call::Call;
use super::context::Context;
use super::guard::guarded;

pub struct CommandSpec {
    pub entry: Entry,
    pub summary: &'static CStr,
    pub complexity: &'static CStr,
    /// The release that added it.
    pub since: &'static CStr,
    /// Hints for clients and proxies, with spaces between them.
    pub tips: &'static CStr,
    /// Counts the command's name. Negative for "at least".
    pub arity: c_int,
    pub flags: &'static CStr,
    pub acl_categories: &'static CStr,
    pub keys: Keys,
    pub args: &'static [ArgSpec],
    pub subcommands: &'static [CommandSpec],
    /// The argument of `loadmodule` that leaves this command's name to another module.
    pub left_out_by: Option<&'static str>,
}

/// The first argument is a key. With a stride, so is every argument that far after it.
#[derive(Clone, Copy)]
pub enum Keys {
    None,
    Read { stride: Option<c_int> },
    Write { stride: Option<c_int> },
}

pub trait Handler {
    const NAME: &'static CStr;

    /// Sends exactly one reply.
    fn run(call: &Call);
}

type RawHandler = unsafe extern "C" fn(
    *mut raw::RedisModuleCtx,
    *mut *mut raw::RedisModuleString,
    c_int,
) -> c_int;

pub struct Entry {
    /// A subcommand's is `command|subcommand`.
    pub name: &'static CStr,
    function: Option<RawHandler>,
}

impl Entry {
    pub const fn of<H: Handler>() -> Self {
        Self {
            name: H::NAME,
            function: Some(enter::<H>),
        }
    }

    /// A command that has only subcommands.
    pub const fn container(name: &'static CStr) -> Self {
        let function = None;
        Self { name, function }
    }
}

unsafe extern "C" fn enter<H: Handler>(
    ctx: *mut raw::RedisModuleCtx,
    argv: *mut *mut raw::RedisModuleString,
    argc: c_int,
) -> c_int {
    // SAFETY: `argv` holds `argc` live strings, and `Arg` is a transparent pointer to one.
    let words = unsafe { std::slice::from_raw_parts(argv.cast(), argc as usize) };
    let call = Call {
        ctx,
        args: words.get(1..).unwrap_or_default(),
        name: H::NAME,
    };
    if guarded(Some(call.context()), || H::run(&call)).is_none() {
        call.reply_error("ERR internal error in the rl module; see the server's log");
    }
    OK
}

impl CommandSpec {
    /// Returns false if the command's name is taken.
    pub(super) fn register(&self, context: Context) -> Result<bool, String> {
        let (ctx, name) = (context.raw(), self.entry.name.as_ptr());
        let (function, flags) = (self.entry.function, self.flags.as_ptr());
        let (first, last, step) = match self.keys {
            Keys::None => (0, 0, 0),
            Keys::Read { stride } | Keys::Write { stride } => {
                stride.map_or((1, 1, 1), |step| (1, -1, step))
            }
        };
        // SAFETY: the context is that of `RedisModule_OnLoad`, and the server copies the strings.
        if unsafe { api!(RedisModule_CreateCommand)(ctx, name, function, flags, first, last, step) }
            != OK
        {
            return Ok(false);
        }
        self.describe(context)?;
        for subcommand in self.subcommands {
            let own_name = &subcommand.entry.name[self.entry.name.count_bytes() + 1..];
            let (function, flags) = (subcommand.entry.function, subcommand.flags.as_ptr());
            // SAFETY: as above, and the parent exists.
            let status = unsafe {
                let parent = api!(RedisModule_GetCommand)(ctx, name);
                api!(RedisModule_CreateSubcommand)(
                    parent,
                    own_name.as_ptr(),
                    function,
                    flags,
                    0,
                    0,
                    0,
                )
            };
            assert_eq!(status, OK, "the subcommand is new, and its flags are known");
            subcommand.describe(context)?;
        }
        Ok(true)
    }

    fn describe(&self, context: Context) -> Result<(), String> {
        let (ctx, name) = (context.raw(), self.entry.name.as_ptr());
        let version = raw::RedisModuleCommandInfoVersion {
            version: 1,
            sizeof_historyentry: size_of::<raw::RedisModuleCommandHistoryEntry>(),
            sizeof_keyspec: size_of::<raw::RedisModuleCommandKeySpec>(),
            sizeof_arg: size_of::<raw::RedisModuleCommandArg>(),
        };
        let mut key_specs = self.keys.raw_specs();
        let mut arrays = Vec::new();
        let info = raw::RedisModuleCommandInfo {
            version: &version,
            summary: self.summary.as_ptr(),
            complexity: self.complexity.as_ptr(),
            since: self.since.as_ptr(),
            history: std::ptr::null_mut(),
            tips: if self.tips.is_empty() {
                std::ptr::null()
            } else {
                self.tips.as_ptr()
            },
            arity: self.arity,
            key_specs: key_specs
                .as_mut()
                .map_or(std::ptr::null_mut(), |specs| specs.as_mut_ptr()),
            args: raw_args(self.args, &mut arrays),
        };
        // SAFETY: the command exists. Each array in `info` ends in a zeroed item and outlives the
        // call, in which the server copies it. Servers before 7.2 have no categories for modules.
        let described = unsafe {
            let command = api!(RedisModule_GetCommand)(ctx, name);
            let set_categories = raw::RedisModule_SetCommandACLCategories;
            api!(RedisModule_SetCommandInfo)(command, &info) == OK
                && set_categories.is_none_or(|set| set(command, self.acl_categories.as_ptr()) == OK)
        };
        described.then_some(()).ok_or_else(|| {
            format!(
                "the server refused the description of {:?}",
                self.entry.name
            )
        })
    }
}

impl Keys {
    fn raw_specs(self) -> Option<[raw::RedisModuleCommandKeySpec; 2]> {
        let (flags, stride) = match self {
            Self::None => return None,
            Self::Read { stride } => (raw::REDISMODULE_CMD_KEY_RO, stride),
            Self::Write { stride } => (
                raw::REDISMODULE_CMD_KEY_RW | raw::REDISMODULE_CMD_KEY_UPDATE,
                stride,
            ),
        };
        // SAFETY: all zeros is valid for this C struct, and marks the end of the array.
        let mut specs: [raw::RedisModuleCommandKeySpec; 2] = unsafe { std::mem::zeroed() };
        let spec = &mut specs[0];
        spec.flags = (flags | raw::REDISMODULE_CMD_KEY_ACCESS).into();
        spec.begin_search_type = raw::RedisModuleKeySpecBeginSearchType_REDISMODULE_KSPEC_BS_INDEX;
        spec.bs.index.pos = 1;
        spec.find_keys_type = raw::RedisModuleKeySpecFindKeysType_REDISMODULE_KSPEC_FK_RANGE;
        spec.fk.range.lastkey = if stride.is_some() { -1 } else { 0 };
        spec.fk.range.keystep = stride.unwrap_or(1);
        Some(specs)
    }
}

/// The C array for `args`, or null if there are none. `arrays` keeps it and its parts alive.
fn raw_args(
    args: &[ArgSpec],
    arrays: &mut Vec<Vec<raw::RedisModuleCommandArg>>,
) -> *mut raw::RedisModuleCommandArg {
    if args.is_empty() {
        return std::ptr::null_mut();
    }
    // SAFETY: all zeros is valid for this C struct, and marks the end of the array.
    let mut array =
        vec![unsafe { std::mem::zeroed::<raw::RedisModuleCommandArg>() }; args.len() + 1];
    for (raw_arg, arg) in array.iter_mut().zip(args) {
        let (kind, parts) = match arg.kind {
            ArgKind::Key => (
                raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_KEY,
                &[][..],
            ),
            ArgKind::Integer => (
                raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_INTEGER,
                &[][..],
            ),
            ArgKind::Text => (
                raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_STRING,
                &[][..],
            ),
            ArgKind::Flag => (
                raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_PURE_TOKEN,
                &[][..],
            ),
            ArgKind::Block(parts) => (
                raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_BLOCK,
                parts,
            ),
            ArgKind::OneOf(parts) => (
                raw::RedisModuleCommandArgType_REDISMODULE_ARG_TYPE_ONEOF,
                parts,
            ),
        };
        let flag = |bit: u32, is_set: bool| if is_set { bit as c_int } else { 0 };
        raw_arg.name = arg.name.as_ptr();
        raw_arg.type_ = kind;
        raw_arg.key_spec_index = if matches!(arg.kind, ArgKind::Key) {
            0
        } else {
            -1
        };
        raw_arg.token = arg.token.map_or(std::ptr::null(), CStr::as_ptr);
        raw_arg.flags = flag(raw::REDISMODULE_CMD_ARG_OPTIONAL, arg.optional)
            | flag(raw::REDISMODULE_CMD_ARG_MULTIPLE, arg.repeated);
        raw_arg.subargs = raw_args(parts, arrays);
    }
    let start = array.as_mut_ptr();
    arrays.push(array);
    start
}
