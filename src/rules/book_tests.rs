//! The book against a model that keeps every version whole.

use std::collections::BTreeMap;

use fastrand::Rng;
use redis_rl_core::rule::RuleReader;

use super::{Action, Book, Change, Edit, Entry, Frame, Stamp, Unreadable, Value, parse};

type Rules = BTreeMap<String, String>;

fn rules_of(book: &Book) -> Rules {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    book.rules()
        .map(|r| (text(&r.name), text(&r.words)))
        .collect()
}

fn frame(book: &Book, changes: Vec<Change>) -> Vec<u8> {
    let edit = Entry::Edit(Edit {
        version: book.version() + 1,
        time_ms: 1,
        action: Action::Load,
        user: b"ada",
        note: None,
        changes,
    });
    edit.to_frame(book.stamp().next(7, 7))
}

fn decode(bytes: &[u8]) -> Result<Book, Unreadable> {
    Book::decode(Value::open(bytes)?, &mut RuleReader::default())
}

/// Makes random loads and rollbacks. Returns the book, and its value as a key would hold it.
fn edited(versions: usize, rng: &mut Rng) -> (Book, Vec<u8>) {
    let (mut book, mut reader) = (Book::default(), RuleReader::default());
    let (mut model, mut value) = (vec![Rules::new()], book.encode());
    while model.len() <= versions {
        let (wanted, frame) = if rng.bool() {
            let back = rng.usize(model.len().saturating_sub(101)..model.len());
            let changes = book.changes_back_to(back as u64).unwrap();
            (model[back].clone(), frame(&book, changes))
        } else {
            let rule = |_| {
                (
                    format!("r{}", rng.u8(..6)),
                    format!("fixed {} 1", rng.u8(..3)),
                )
            };
            let wanted: Rules = (0..4).map(rule).collect();
            let text = wanted
                .iter()
                .map(|(name, words)| format!("{} = {words};", name.to_uppercase()));
            let rules = parse(text.collect::<String>().as_bytes(), &mut reader).unwrap();
            (wanted, frame(&book, book.changes_to(&rules)))
        };
        if rng.u8(..20) == 0 {
            value = book.encode();
            assert!(value.len() <= book.max_encoded_len());
        }
        value.extend(&frame);
        book.apply(Frame::first_of(&frame).unwrap(), &mut reader)
            .unwrap();
        assert_eq!(rules_of(&book), wanted);
        assert_eq!(decode(&value).unwrap().encode(), book.encode());
        model.push(wanted);
    }
    (book, value)
}

#[test]
fn every_kept_version_comes_back_and_the_stored_value_gives_the_same_book() {
    let (book, _) = edited(400, &mut Rng::with_seed(1));
    assert_eq!(book.history().len(), 100);
    assert!(book.changes_back_to(300).is_ok());
    assert!(book.changes_back_to(299).is_err() && book.changes_back_to(401).is_err());
}

#[test]
fn a_value_with_any_byte_changed_is_refused() {
    let (_, value) = edited(5, &mut Rng::with_seed(2));
    for at in 0..value.len() {
        let mut damaged = value.clone();
        damaged[at] ^= 0x10;
        assert!(decode(&damaged).is_err(), "{at}");
    }
}

#[test]
fn a_successor_wins_over_the_primary_that_it_replaced() {
    let shared = Stamp::default().next(0, 100);
    let cut_off = shared.next(100, 200).next(100, 300);
    let successor = shared.next(0, 50);
    let unaware = Stamp::default().next(0, 400);
    assert!(Stamp::default() < unaware && unaware < shared);
    assert!(shared < cut_off && cut_off < successor);
    assert!(cut_off.includes(shared) && !successor.includes(cut_off));
}
