//! Texts of rules, and the table that they give.

use redis_rl_core::rule::RuleReader;

use super::{Book, RuleTable, parse};

fn table(text: &str) -> Result<RuleTable, String> {
    let rules = parse(text.as_bytes(), &mut RuleReader::default());
    let mut table = RuleTable::default();
    table.update(
        &rules.map_err(|invalid| invalid.to_string())?,
        &Book::default(),
    );
    Ok(table)
}

#[test]
fn a_table_reads_the_same_however_it_is_laid_out() {
    let digest = |text: &str| table(text).unwrap().digest();
    let clean = digest("login = sliding 5 1m; api = token 200 100/s");
    for text in [
        "API=TOKEN 200 100/S;;Login=sliding  5\t1m;",
        "\r\nlogin = sliding 5 1m\r\napi = token 200 100/s\r\n",
        "\u{feff}login\u{a0}=\u{a0}sliding\u{a0}5 1m;\u{3000}api = token 200 100/s",
        "login =\n  sliding 5 1m;\napi = token 200\n\n\t100/s",
        "login = sliding 5 1m\rapi = token 200 100/s\r",
        "login = sliding 5 1m api = token 200 100/s",
        "\u{feff}# Größen; a = fixed 1 1\nlogin = sliding 5 1m # it's 5; was 3\n#x\napi = token 200 100/s#",
        "login = sliding 5 1m; api = token 200 100/s; #a = fixed 1 1; #b = fixed 1 1",
    ] {
        assert_eq!(digest(text), clean, "{text}");
    }
    assert_ne!(digest("login = sliding 6 1m; api = token 200 100/s"), clean);
    assert_ne!(digest("api = sliding 5 1m; login = token 200 100/s"), clean);
}

#[test]
fn a_bad_table_names_the_rule_at_fault() {
    for (text, start) in [
        (
            "a = fixed 1 1; A = fixed 2 1",
            "rule 'A': that name is defined twice",
        ),
        (
            "a = fixed 1 1; Token = fixed 1 1",
            "rule 'Token': that name is reserved",
        ),
        ("my rule = fixed 1 1", "rule 'my rule': a name is one word"),
        ("a = fixed 1 1; b = a", "rule 'b': invalid algorithm 'a'"),
        (
            "a = fixed 1 1 cost 2",
            "rule 'a': COST is not part of a rule",
        ),
        ("a fixed 1 1", "invalid definition 'a fixed 1 1'"),
        (
            "'a' = fixed 1 1",
            r"rule '\'a\'': a name cannot have a quote",
        ),
        (
            "\"a = fixed 1 1\"",
            r#"rule '\"a': a name cannot have a quote"#,
        ),
        (
            "“a = fixed 1 1",
            r"rule '\xe2\x80\x9ca': a name cannot have a quote",
        ),
        (
            "a = fixed 1 1\nshadow b = fixed 1 1",
            "rule 'shadow b': a name is one word",
        ),
        (
            "a = fixed 1 1\nshadow\nb = fixed 1 1",
            "invalid definition 'shadow'",
        ),
        ("\n  a = fixed 1 1\n  shadow", "invalid definition 'shadow'"),
        ("a = fixed 1 1;\n  shadow", "invalid definition 'shadow'"),
        ("#old = fixed 1 1; b = fixed 1 1", "invalid comment '#old"),
        (
            "a = fixed 1 1 # why; b = fixed 1 1\n",
            "invalid comment '# why",
        ),
        ("a\0 \0=\0", "the text has zero bytes"),
    ] {
        let error = table(text).unwrap_err();
        assert!(error.starts_with(start), "{text}: {error}");
    }
}

#[test]
fn a_fault_in_a_file_names_its_line() {
    let error = table("# rules\r\na = fixed 1 1\r\nb = fixed\r\n  ten 1\r\n").unwrap_err();
    assert!(error.ends_with("(line 3)"), "{error}");
}

#[test]
fn a_name_resolves_in_any_case_and_at_any_length() {
    let long = "Tier-".repeat(25);
    let table = table(&format!("Api = fixed 1 1; {long} = fixed 2 1")).unwrap();
    let position = |name: &str| Some(table.get(name.as_bytes())?.position);
    assert_eq!(["Api", "api", "API"].map(position), [Some(0); 3]);
    assert_eq!(
        [position(&long.to_uppercase()), position("ap")],
        [Some(1), None]
    );
}

#[test]
fn a_table_that_is_updated_equals_a_new_one_and_keeps_track_of_its_rules() {
    let (mut updated, mut rng) = (RuleTable::default(), fastrand::Rng::with_seed(1));
    let mut owners: Vec<Option<Vec<u8>>> = Vec::new();
    for round in 0..3000 {
        let common = ["a", "A", "b", "B", ""].map(|name| (name, rng.u8(..3)));
        let mut text = format!("once{round} = unlimited");
        for (name, limit) in [common[rng.usize(..2)], common[rng.usize(2..5)]] {
            text += &format!("; {name}x = fixed {limit} 1");
        }
        let rules = parse(text.as_bytes(), &mut RuleReader::default()).unwrap();
        let old_positions = updated.update(&rules, &Book::default());
        let shown = |table: &RuleTable| {
            let words =
                ["aX", "bx", "x"].map(|name| Some(table.get(name.as_bytes())?.words.clone()));
            (words, table.rules().len(), table.digest())
        };
        assert_eq!(shown(&updated), shown(&table(&text).unwrap()));

        let mut new_owners = vec![None; old_positions.len()];
        for rule in updated.rules() {
            let name = Some(rule.name.to_vec());
            assert_eq!(
                old_positions[rule.position],
                owners.iter().position(|old| *old == name)
            );
            new_owners[rule.position] = name;
        }
        owners = new_owners;
        assert!(owners.len() < 1100);
    }
}
