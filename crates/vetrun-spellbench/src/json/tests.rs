use serde_json::{Value, json};

use super::*;
use crate::{ObjectRef, Semantic, Target};

#[test]
fn only_strict_json_is_read() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    for (line, cause) in [
        (&br#"{"b":[{"a":1,"c":2,"\u0061":3}]}"#[..], "duplicate key \"a\""),
        (b"[1.0]", "no fraction"),
        (b"[1e2]", "no fraction"),
        (b"9007199254740992", "within 2^53"),
        (b"-9007199254740992", "within 2^53"),
        (b"18446744073709551616", "within 2^53"),
        (br#""\ud800""#, "hex escape"),
        (b"\"\xff\"", "invalid utf-8"),
        (b"{} {}", "trailing"),
        (nested(65).as_bytes(), "more than 64 deep"),
    ] {
        let error = Json::from_line(line).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    Json::from_line(nested(64).as_bytes()).unwrap();
    Json::from_line(b"[9007199254740991, -9007199254740991]\r\n").unwrap();
}

#[test]
fn a_long_line_is_drained_and_refused() {
    let line_of = |length: usize| format!("\"{}\"\r\n", "a".repeat(length - 2));
    let input = [MAX_LINE_BYTES, MAX_LINE_BYTES + 1, MAX_LINE_BYTES + 9, 2].map(line_of).concat();
    let (mut input, mut line, mut read) = (input.as_bytes(), Vec::new(), Vec::new());
    while read_line(&mut input, &mut line).unwrap() {
        read.push(Json::from_line(&line).is_ok());
    }
    assert_eq!(read, [true, false, false, true]);
}

#[test]
fn the_canonical_form_is_that_of_rfc_8785() {
    let value = json!({"b": "é\t\u{1f}\u{7f}/\"", "\u{fb33}": 0, "😀": [-1, null], "a": {}, "": 1});
    let expected =
        "{\"\":1,\"a\":{},\"b\":\"é\\t\\u001f\u{7f}/\\\"\",\"😀\":[-1,null],\"\u{fb33}\":0}";

    assert_eq!(Canonical::of(&value).unwrap().as_bytes(), expected.as_bytes());
}

#[test]
fn a_field_can_be_cut_out_anywhere() {
    let message = Canonical::of(&json!({"c": 3, "ab": {"b": 0}, "b": [2]})).unwrap();
    let without = |key| String::from_utf8(message.without(key).concat()).unwrap();
    assert_eq!(without("ab"), r#"{"b":[2],"c":3}"#);
    assert_eq!(without("b"), r#"{"ab":{"b":0},"c":3}"#);
    assert_eq!(without("c"), r#"{"ab":{"b":0},"b":[2]}"#);
    assert_eq!(without("a").as_bytes(), message.as_bytes());
    assert_eq!(message.field("b"), Some(&b"[2]"[..]));
    assert_eq!(Canonical::of(&json!({"a": 1})).unwrap().without("a").concat(), b"{}");
}

#[test]
fn a_type_is_read_from_its_one_shape() {
    fn flaw<T: serde::de::DeserializeOwned + fmt::Debug>(value: Value) -> String {
        Json::parse(value.to_string().as_bytes()).unwrap().read::<T>().unwrap_err().to_string()
    }
    let mut card =
        json!({"object_id": "o", "owner_seat": "p0", "controller_seat": "p0", "zone": "hand"});
    assert_eq!(flaw::<ObjectRef>(card.clone()), "missing field `card_name`");
    card["extra"] = json!(1);
    assert!(flaw::<ObjectRef>(card.clone()).starts_with("unknown field `extra`"));
    Json::parse(card.to_string().as_bytes()).unwrap().read_leniently::<ObjectRef>().unwrap();
    assert_eq!(flaw::<ObjectRef>(json!(["o", null, "p0", "p0", "hand"])), "expected an object");
    assert_eq!(flaw::<Target>(json!({"player": {"p0": null}})), "player: expected enum Seat");
    assert_eq!(flaw::<[u32; 2]>(json!([1, 2, 3])), "expected an array of 2");
    assert_eq!(
        flaw::<Vec<Semantic>>(json!([{"kind": "pass", "a": 1}])),
        "[0]: unknown field \"a\""
    );
}
