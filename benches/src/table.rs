//! The benchmark's output, as Markdown.

use crate::measure::measure;
use crate::{cases, slowest};

/// Prints the rows whose names contain one of `parts`, or all rows. `$` is the end of a name.
pub fn print(parts: &[String]) {
    let wanted =
        |name: &str| parts.is_empty() || parts.iter().any(|part| format!("{name}$").contains(part));
    println!(
        "| Call | × INCR | Target | µs | INCR µs | p99 ms | Worst ms | Key bytes | Replicated bytes |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    for case in cases::all().iter().filter(|case| wanted(&case.name)) {
        let Some(figures) = measure(case) else {
            continue;
        };
        let target = match case.target {
            Some(target) if figures.times_incr() > target + 0.005 => format!("{target:.1} missed"),
            Some(target) => format!("{target:.1}"),
            None => String::new(),
        };
        println!(
            "| {} | {:.2} | {target} | {:.2} | {:.2} | {:.1} | {:.1} | {} | {} |",
            case.name,
            figures.times_incr(),
            figures.micros,
            figures.incr_micros,
            figures.p99.as_secs_f64() * 1e3,
            figures.worst.as_secs_f64() * 1e3,
            figures.key_bytes,
            figures.replicated_bytes,
        );
    }
    if wanted("Slowest calls") {
        println!("\n| Slowest calls | Median µs | Worst µs |\n|---|--:|--:|");
        for (name, median, worst) in slowest::measure() {
            println!("| {name} | {median} | {worst} |");
        }
    }
}
