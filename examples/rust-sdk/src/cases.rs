//! The cases of the suite that Rust can act out.

use std::collections::BTreeMap;
use std::fmt;

use agent_client_protocol::v1::schema::{InitializeRequest, Meta, ReadTextFileResponse};
use agent_client_protocol::{Error, JsonRpcMessage, JsonRpcResponse, Result};
use serde::{Deserialize, Serialize, Serializer, ser};
use serde_json::{Value, json};

type Handler = fn() -> Result<Value>;

// An error's data and a result's _meta are of type Value, which cannot hold what
// has no JSON form. So the handler has to convert its data, and gets the failure.
const CASES: &[(&str, Handler)] = &[
    ("result/plain", || Ok(json!({"ok": true}))),
    ("result/nil", || Ok(Value::Null)),
    ("result/text", || Ok(json!("\"quoted\" \0 \u{2028} 😀"))),
    ("result/opaque", || returns(Custom::Opaque(opaque()))),
    ("result/nan", || returns(Custom::Number(f64::NAN))),
    ("result/late", || {
        returns(Custom::Late("x".repeat(1 << 20), opaque()))
    }),
    ("result/hook-fails", || returns(Custom::Refuses(()))),
    ("result/hook-panics", || returns(Custom::Panics(()))),
    ("typed/converted", || file(json!({"tags": [1, 2]}))),
    ("typed/nan", || file(json!({"value": f64::NAN}))),
    ("error/data", || not_found(json!({"uri": "x"}))),
    ("error/opaque-data", || not_found(opaque())),
    ("error/nan-data", || not_found(json!({"value": f64::NAN}))),
    ("error/validation", || {
        InitializeRequest::parse_message("initialize", &json!({})).map(|_| Value::Null)
    }),
    ("error/plain", || fails(std::io::Error::other("boom"))),
    ("error/json-text", || {
        fails(std::io::Error::other(r#"{"reason":"quota"}"#))
    }),
    ("error/unprintable", || fails(Unprintable)),
    ("handler/panic", || panic!("boom")),
];

pub fn names() -> Vec<&'static str> {
    CASES.iter().map(|(name, _)| *name).collect()
}

pub fn act(name: &str) -> Result<Value> {
    let (_, handler) = CASES
        .iter()
        .find(|case| case.0 == name)
        .ok_or_else(Error::invalid_params)?;
    handler()
}

/// Converts a result as the SDK's Responder does.
fn returns(result: impl JsonRpcResponse) -> Result<Value> {
    result.into_json("_bench/case")
}

fn file(meta: Value) -> Result<Value> {
    returns(ReadTextFileResponse::new("x").meta(serde_json::from_value::<Meta>(meta)?))
}

fn fails(error: impl std::error::Error) -> Result<Value> {
    Err(Error::into_internal_error(error))
}

fn not_found(data: impl Serialize) -> Result<Value> {
    let data = serde_json::to_value(data).map_err(Error::into_internal_error)?;
    Err(Error::new(-32002, "Resource not found").data(data))
}

/// JSON has no form for a key that is a pair.
type Opaque = BTreeMap<(i32, i32), bool>;

fn opaque() -> Opaque {
    BTreeMap::from([((1, 2), true)])
}

/// The result of an extension method, declared as the SDK's manual says.
#[derive(Debug, Clone, Serialize, Deserialize, JsonRpcResponse)]
enum Custom {
    Opaque(Opaque),
    Number(f64),
    Late(String, Opaque),
    Refuses(#[serde(serialize_with = "refuse")] ()),
    Panics(#[serde(serialize_with = "panic")] ()),
}

fn refuse<S: Serializer>((): &(), _: S) -> std::result::Result<S::Ok, S::Error> {
    Err(ser::Error::custom("no JSON form"))
}

fn panic<S: Serializer>((): &(), _: S) -> std::result::Result<S::Ok, S::Error> {
    panic!("no JSON form")
}

#[derive(Debug)]
struct Unprintable;

impl std::error::Error for Unprintable {}

impl fmt::Display for Unprintable {
    fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
        panic!("no text")
    }
}
