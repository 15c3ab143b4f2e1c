//! Every file in `tests/scripts`.

use std::fs;

use crate::transcript;

#[test]
fn scripts_give_their_expected_output() {
    let scripts: Vec<_> = fs::read_dir(harness::root().join("tests/scripts"))
        .unwrap()
        .collect();
    assert!(!scripts.is_empty());
    let mut differences = Vec::new();
    for path in scripts.into_iter().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_string_lossy();
        differences.extend(transcript::play(&name, &fs::read_to_string(&path).unwrap()));
    }
    assert!(differences.is_empty(), "\n{}", differences.join("\n\n"));
}
