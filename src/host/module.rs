//! What a module gives the server.

use std::ffi::CStr;

use super::bus::NodeId;
use super::context::{Context, Running};
use super::info::InfoSection;
use super::spec::CommandSpec;

pub enum Event<'a> {
    /// The module has been loaded, maybe into a server that has data.
    ModuleLoaded,
    /// The server has read a dump, an AOF, or all of its primary's data.
    DataLoaded,
    RoleChanged,
    /// The server has started, or one of its settings has changed.
    Configured,
    /// It comes `hz` times a second, and after a flush or a swap of databases. Of all events, only
    /// this one may write.
    Tick,
    /// From the module on another node of the cluster, or from another module there.
    Message {
        from: NodeId,
        bytes: &'a [u8],
    },
}

pub trait Module {
    const NAME: &'static CStr;
    const COMMANDS: &'static [&'static [CommandSpec]];
    /// The setting's name, after the module's name and a dot.
    const SETTING: &'static CStr;

    /// Checks a value of the setting and holds on to it. The server may still refuse the change,
    /// for another setting in the same `CONFIG SET`.
    fn propose_setting(running: Running, text: &[u8]) -> Result<(), String>;

    /// Puts the value that was proposed last in force.
    fn apply_setting(context: Context);

    fn on(context: Context, event: Event);

    fn info(running: Running, section: &InfoSection);

    /// Frees all that the module holds. After a failed load, the library may be loaded again.
    fn release(running: Running);
}
