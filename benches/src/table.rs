//! The benchmark's output, as Markdown. `parts` picks the rows whose names contain one of them, and
//! `$` is the end of a name.

use crate::case::Case;
use crate::measure::{Figures, measure};
use crate::{cases, instructions, slowest};

/// The rows that are counted unless others are asked for.
const COUNTED: [&str; 9] = [
    "RL.FIXED$",
    "RL.SLIDING$",
    "RL.TOKEN$",
    "CL.THROTTLE$",
    "RL.TOKEN, denied",
    "named, 1 rules",
    "Three limits in one rule$",
    "RL.EACH of 32$",
    "END, 10 holders",
];

fn is_named(name: &str, parts: &[impl AsRef<str>]) -> bool {
    parts
        .iter()
        .any(|part| format!("{name}$").contains(part.as_ref()))
}

pub fn print_instructions(parts: &[String]) {
    println!(
        "| Instructions for one decision | In the module | In the whole server |\n|---|--:|--:|"
    );
    let wanted = |case: &Case| {
        if parts.is_empty() {
            is_named(&case.name, &COUNTED)
        } else {
            is_named(&case.name, parts)
        }
    };
    for case in cases::all().into_iter().filter(wanted) {
        if let Some(counts) = instructions::count(&case) {
            println!(
                "| {} | {} | {} |",
                case.name, counts.in_module, counts.in_all
            );
        }
    }
}

pub fn print_times(parts: &[String]) {
    let wanted = |name: &str| parts.is_empty() || is_named(name, parts);
    time(cases::all().into_iter().filter(|case| wanted(&case.name)));
    if wanted("Slowest calls") {
        println!("\n| Slowest calls | Median µs | Worst µs |\n|---|--:|--:|");
        for (name, median, worst) in slowest::measure() {
            println!("| {name} | {median} | {worst} |");
        }
    }
}

/// Measures and prints each case that this server can run.
pub fn time(cases: impl Iterator<Item = Case>) -> Vec<(Case, Figures)> {
    println!("| Call | × INCR | µs | INCR µs | p99 ms | Worst ms | Key bytes | Replicated bytes |");
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    let row = |case: Case| {
        let figures = measure(&case)?;
        println!(
            "| {} | {:.2} | {:.2} | {:.2} | {:.1} | {:.1} | {} | {} |",
            case.name,
            figures.times_incr(),
            figures.micros,
            figures.incr_micros,
            figures.p99.as_secs_f64() * 1e3,
            figures.worst.as_secs_f64() * 1e3,
            figures.key_bytes,
            figures.replicated_bytes,
        );
        Some((case, figures))
    };
    cases.filter_map(row).collect()
}
