//! The ACL user behind a command.

use libc::c_int;
use redis_module::raw;

use super::OK;
use super::call::Arg;
use super::context::Context;
use super::held::OwnedString;
use super::run::Reply;

pub struct Caller<'a> {
    context: Context<'a>,
    pub name: Vec<u8>,
    rights: Rights,
}

enum Rights {
    /// Another module called, and the server checks nothing for it.
    All,
    Of(*mut raw::RedisModuleUser),
    /// The user is not in the server's list, so its rules cannot be read.
    Unknown,
}

impl<'a> Context<'a> {
    pub fn caller(self) -> Caller<'a> {
        let (ctx, in_script) = (self.raw(), self.has_flag(raw::REDISMODULE_CTX_FLAGS_LUA));
        // SAFETY: the context is live. A script always has a user; where there may be none, only
        // the lookup by id is safe. The name is null or ours to free.
        let (name, rights) = unsafe {
            let name = match in_script {
                true => api!(RedisModule_GetCurrentUserName)(ctx),
                false => {
                    api!(RedisModule_GetClientUserNameById)(ctx, api!(RedisModule_GetClientId)(ctx))
                }
            };
            if name.is_null() {
                let rights = if in_script {
                    Rights::Unknown
                } else {
                    Rights::All
                };
                (Vec::new(), rights)
            } else {
                let user = api!(RedisModule_GetModuleUserFromUserName)(name);
                let bytes = Arg(name).bytes().to_vec();
                api!(RedisModule_FreeString)(ctx, name);
                (
                    bytes,
                    if user.is_null() {
                        Rights::Unknown
                    } else {
                        Rights::Of(user)
                    },
                )
            }
        };
        Caller {
            context: self,
            name,
            rights,
        }
    }
}

impl Caller<'_> {
    pub fn may_read(&self, key: &[u8]) -> bool {
        let Rights::Of(user) = self.rights else {
            return matches!(self.rights, Rights::All);
        };
        let (key, read) = (OwnedString::new(key), raw::REDISMODULE_CMD_KEY_ACCESS);
        // SAFETY: the user and the name are live.
        unsafe { api!(RedisModule_ACLCheckKeyPermissions)(user, key.raw(), read as c_int) == OK }
    }

    /// Redis 7.0 puts a module's commands in no category, so `+@all -@admin` and `+@all -@dangerous`
    /// leave them all allowed. This tells such a user from one who was given the command by name,
    /// or who is an administrator.
    pub fn slipped_past_categories(&self) -> bool {
        // SAFETY: the pointer is set while loading and never after.
        let has_categories = unsafe { raw::RedisModule_SetCommandACLCategories }.is_some();
        !has_categories
            && !self.may_run(&["CONFIG", "SET", "name", "value"])
            && !self.may_run(&["ACL", "SETUSER", "name"])
            && self.starts_from_all_commands()
    }

    fn may_run(&self, words: &[&str]) -> bool {
        let Rights::Of(user) = self.rights else {
            return matches!(self.rights, Rights::All);
        };
        let strings = words.iter().map(|word| OwnedString::new(word.as_bytes()));
        let mut strings: Vec<_> = strings.collect();
        let (argv, argc) = (strings.as_mut_ptr().cast(), strings.len() as c_int);
        // SAFETY: the user is live, and `argv` holds `argc` live strings.
        unsafe { api!(RedisModule_ACLCheckCommandPermissions)(user, argv, argc) == OK }
    }

    fn starts_from_all_commands(&self) -> bool {
        fn has_all(reply: &Reply) -> bool {
            reply.bytes().starts_with(b"+@all") || reply.items().iter().any(has_all)
        }
        let rules = self.context.ask(c"ACL", &[b"GETUSER", &self.name]);
        rules.as_ref().map_or(true, has_all)
    }
}

impl Drop for Caller<'_> {
    fn drop(&mut self) {
        if let Rights::Of(user) = self.rights {
            // SAFETY: this frees the module's handle, and not the user.
            unsafe { api!(RedisModule_FreeModuleUser)(user) };
        }
    }
}
