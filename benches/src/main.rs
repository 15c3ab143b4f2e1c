//! `make bench` and `make pictures`. `docs/performance.md` describes the method.

mod case;
mod cases;
mod instructions;
mod load;
mod measure;
mod pictures;
mod slowest;
mod table;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first() {
        Some((task, words)) if task == "times" => table::print_times(words),
        Some((task, words)) if task == "instructions" => table::print_instructions(words),
        Some((task, [])) if task == "pictures" => pictures::draw().expect("the pictures"),
        _ => panic!("use `times` or `instructions`, with parts of rows' names, or `pictures`"),
    }
}
