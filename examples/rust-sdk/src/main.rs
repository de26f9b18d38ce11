//! A subject on the ACP Rust SDK, with the four methods as extension methods.

mod cases;

use std::collections::HashMap;
use std::sync::Arc;

use agent_client_protocol::v1::schema::{
    AgentResponse, ClientResponse, InitializeRequest, InitializeResponse,
};
use agent_client_protocol::{
    Agent, Error, JsonRpcResponse, Result, Stdio, UntypedMessage, on_receive_request,
};
use serde::Serialize;
use serde_json::{Value, json};

/// The version that Cargo.toml pins.
const SDK_VERSION: &str = "5.2.0";

fn main() -> Result<()> {
    let mut kept = HashMap::new();
    let agent = Agent
        .v1()
        .on_receive_request(
            async |request: InitializeRequest, responder, _| {
                responder.respond(InitializeResponse::new(request.protocol_version))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async |request: UntypedMessage, responder, _| {
                let (method, mut params) = request.into_parts();
                let value = params.get_mut("value").map(Value::take).unwrap_or_default();
                let text = |name: &str| params[name].as_str().unwrap_or_default();
                match method.as_str() {
                    "_bench/hello" => responder.respond(json!({
                        "contract": 1,
                        "name": "agent-client-protocol",
                        "version": SDK_VERSION,
                        "cases": cases::names(),
                    })),
                    "_bench/case" => responder.respond_with_result(cases::act(text("name"))),
                    "_bench/load" => {
                        kept.insert(
                            text("key").to_owned(),
                            Kept::from_json(text("method"), value)?,
                        );
                        responder.respond(json!({}))
                    }
                    "_bench/get" => match kept.get(text("key")) {
                        Some(value) => responder.cast::<Kept>().respond(value.clone()),
                        None => responder.respond_with_error(Error::invalid_params()),
                    },
                    _ => responder.respond_with_error(Error::method_not_found()),
                }
            },
            on_receive_request!(),
        );
    futures::executor::block_on(agent.connect_to(Stdio::new()))
}

/// A loaded result. The SDK takes a result by value, so this is shared: a copy
/// for each reply would be work that a real handler does not do.
#[derive(Debug, Clone)]
struct Kept(Arc<Held>);

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Held {
    Agent(AgentResponse),
    Client(ClientResponse),
    Untyped(Value),
}

impl JsonRpcResponse for Kept {
    /// Does what the SDK does for each of its own result types.
    fn into_json(self, _method: &str) -> Result<Value> {
        serde_json::to_value(&*self.0).map_err(Error::into_internal_error)
    }

    /// Uses the SDK's type for the method's result, if it has one that fits.
    fn from_json(method: &str, value: Value) -> Result<Self> {
        let held = AgentResponse::from_json(method, value.clone())
            .map(Held::Agent)
            .or_else(|_| ClientResponse::from_json(method, value.clone()).map(Held::Client))
            .unwrap_or(Held::Untyped(value));
        Ok(Self(Arc::new(held)))
    }
}
