//! What a module gives the server.

use std::ffi::CStr;

use super::context::{Context, Running};
use super::info::InfoSection;
use super::spec::CommandSpec;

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

    fn info(running: Running, section: &InfoSection);

    /// Frees all that the module holds. After a failed load, the library may be loaded again.
    fn release(running: Running);
}
