//! The subcommands of `RL.RULE` that change the stored rules.

use redis_rl_core::Now;
use redis_rl_core::grammar::{Invalid, is, quoted, value, with_plain_spaces};

use super::error::Error;
use super::rulebook::with_keeper;
use super::state::State;
use crate::host::{Arg, Call};
use crate::keeper::Receipt;
use crate::rules::{self, Action, Book, Change, Definition, Edit, Entry, Scaling};

const MAX_NOTE_LEN: usize = 1024;
const KEPT_USER_LEN: usize = 256;

/// More than any name or rule, however it is spaced.
const MAX_TYPED_LEN: usize = 16 * 1024;

/// An edit's author and options.
struct Request<'a> {
    action: Action,
    user: Vec<u8>,
    if_version: Option<u64>,
    note: Option<&'a [u8]>,
}

pub fn set(call: &Call, state: &mut State) -> Result<(), Error> {
    let request = Request::read(call, Action::Set, &call.args[3..])?;
    let (name, words) = (typed("name", &call.args[1])?, typed("rule", &call.args[2])?);
    let new = Definition::new(&name, &words, &mut state.workspace.reader)?;
    request.run(call, state, |book, frame| {
        frame(
            book.change(&new.spelling, Some(&new.words))
                .into_iter()
                .collect(),
        )
    })
}

pub fn del(call: &Call, state: &mut State) -> Result<(), Error> {
    let request = Request::read(call, Action::Del, &call.args[2..])?;
    let name = typed("name", &call.args[1])?.to_ascii_lowercase();
    request.run(call, state, |book, frame| match book.get(&name) {
        Some(old) => frame(book.change(&old.spelling, None).into_iter().collect()),
        // A client that lost the reply sends the same edit again.
        None if book.has_deleted(&name) => frame(Vec::new()),
        None => Err(Invalid::new(format_args!(
            "there is no stored rule {}; one that is in rl.rules goes with CONFIG SET",
            quoted(&name)
        ))),
    })
}

pub fn load(call: &Call, state: &mut State) -> Result<(), Error> {
    let request = Request::read(call, Action::Load, &call.args[2..])?;
    let rules = rules::parse(call.args[1].bytes(), &mut state.workspace.reader)?;
    if rules.is_empty() {
        let advice = "the text has no rules; remove stored rules with RL.RULE DEL";
        return Err(Invalid::new(advice).into());
    }
    request.run(call, state, |book, frame| frame(book.changes_to(&rules)))
}

pub fn rollback(call: &Call, state: &mut State) -> Result<(), Error> {
    let request = Request::read(call, Action::Rollback, &call.args[2..])?;
    let version = value::count("version", call.args[1].bytes())?;
    request.run(call, state, |book, frame| {
        frame(book.changes_back_to(version)?)
    })
}

pub fn scale(call: &Call, state: &mut State) -> Result<(), Error> {
    let (context, user) = (call.context(), editor(call)?);
    let name = typed("name", &call.args[1])?.to_ascii_lowercase();
    let percent = percent(call.args[2].bytes())?;
    if !is(call.args[3].bytes(), "for") {
        let advice = "use FOR duration, as in FOR 10m";
        return Err(Invalid::argument("option", call.args[3].bytes(), advice).into());
    }
    let length_ms = value::duration("FOR", call.args[4].bytes())?.0 as u64;
    begin(call, state)?;
    if state.rules.get(&name).is_none() {
        return Err(Invalid::argument("name", &name, "use one that RL.RULES lists").into());
    }
    let start_ms = now_ms(call);
    let entry = Entry::Scale(Scaling {
        name: &name,
        percent,
        start_ms,
        end_ms: start_ms + length_ms,
    });
    with_keeper(context.running(), state, |keeper, reader| {
        keeper.book().check_room(&entry)?;
        let frame = keeper.frame(context, &entry);
        keeper.commit(context, &frame, reader).map_err(Error::new)?;
        context.note(&format!("that scale was set by user {}", quoted(&user)));
        keeper.acknowledge(call, Receipt::Ok);
        Ok(())
    })
}

/// The frame of an edit, or `None` if it changes nothing.
type Framed = Result<Option<Vec<u8>>, Invalid>;

impl<'a> Request<'a> {
    fn read(call: &Call, action: Action, options: &'a [Arg]) -> Result<Self, Error> {
        let mut request = Self {
            action,
            user: editor(call)?,
            if_version: None,
            note: None,
        };
        for option in options.chunks(2) {
            match option {
                [word, version]
                    if is(word.bytes(), "ifversion") && request.if_version.is_none() =>
                {
                    request.if_version = Some(value::count("IFVERSION", version.bytes())?);
                }
                [word, note] if is(word.bytes(), "note") && request.note.is_none() => {
                    request.note = Some(note.bytes());
                }
                _ => {
                    let advice = "use IFVERSION n and NOTE text, once each; a rule or a note with \
                                  spaces goes in one argument";
                    return Err(Invalid::argument("option", option[0].bytes(), advice).into());
                }
            }
        }
        if request.note.is_some_and(|note| note.len() > MAX_NOTE_LEN) {
            let refusal = format_args!("a note is at most {MAX_NOTE_LEN} bytes long");
            return Err(Invalid::new(refusal).into());
        }
        Ok(request)
    }

    /// `plan` works out the changes to the book, and passes them to the function that it is given.
    fn run(
        &self,
        call: &Call,
        state: &mut State,
        plan: impl FnOnce(&Book, &dyn Fn(Vec<Change>) -> Framed) -> Framed,
    ) -> Result<(), Error> {
        let context = call.context();
        begin(call, state)?;
        with_keeper(context.running(), state, |keeper, reader| {
            let (book, version) = (keeper.book(), keeper.book().version());
            if let Some(expected) = self.if_version.filter(|&expected| expected != version) {
                return Err(Error::new(format!(
                    "CONFLICT the rules are at version {version}, not {expected}"
                )));
            }
            let frame = plan(book, &|changes| {
                if changes.is_empty() {
                    return Ok(None);
                }
                let entry = Entry::Edit(Edit {
                    version: version + 1,
                    time_ms: now_ms(call),
                    action: self.action,
                    user: &self.user,
                    note: self.note,
                    changes,
                });
                book.check_room(&entry)?;
                Ok(Some(keeper.frame(context, &entry)))
            })?;
            if let Some(frame) = frame {
                keeper.commit(context, &frame, reader).map_err(Error::new)?;
            }
            keeper.acknowledge(call, Receipt::Version(keeper.book().version()));
            Ok(())
        })
    }
}

fn begin(call: &Call, state: &mut State) -> Result<(), Error> {
    let context = call.context();
    let begun = with_keeper(context.running(), state, |keeper, reader| {
        keeper.begin_change(context, reader)
    });
    begun.map_err(Error::new)
}

/// The name of the caller's user, if it may edit.
fn editor(call: &Call) -> Result<Vec<u8>, Error> {
    let caller = call.context().caller();
    if caller.slipped_past_categories() {
        return Err(Error::new(format!(
            "NOPERM this user has no permissions to run the {} command",
            quoted(call.name.to_bytes())
        )));
    }
    Ok(caller.name.iter().copied().take(KEPT_USER_LEN).collect())
}

/// An argument without the spaces around it.
fn typed(what: &str, argument: &Arg) -> Result<Vec<u8>, Invalid> {
    match argument.bytes() {
        bytes if bytes.len() > MAX_TYPED_LEN => {
            Err(Invalid::argument(what, bytes, "it is too long"))
        }
        bytes => Ok(with_plain_spaces(bytes).trim_ascii().into()),
    }
}

fn percent(typed: &[u8]) -> Result<u64, Invalid> {
    let number = typed.trim_ascii().strip_suffix(b"%").unwrap_or(typed);
    match value::count("percent", number) {
        Ok(percent @ 1..=100) => Ok(percent),
        _ => {
            let advice = "use a whole number from 1 to 100, such as 25";
            Err(Invalid::argument("percent", typed, advice))
        }
    }
}

fn now_ms(call: &Call) -> u64 {
    Now::from_micros(call.now_us()).ms.0 as u64
}
