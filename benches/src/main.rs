//! `make bench` and `make pictures`. `docs/performance.md` describes the method.

mod cases;
mod load;
mod measure;
mod pictures;
mod slowest;
mod table;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first() {
        Some((task, words)) if task == "table" => table::print(words),
        Some((task, [])) if task == "pictures" => pictures::draw().expect("the pictures"),
        _ => panic!("use `table [parts of rows' names]` or `pictures`"),
    }
}
