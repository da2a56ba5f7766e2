//! As much of a client as the built-in agent needs: tools, one call at a time.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use serde_json::{Value, json};
use vetrun_model::Tool;

use crate::{METHOD_NOT_FOUND, PROTOCOL_VERSION, error_response, is_request};

pub struct Client {
    socket: BufReader<UnixStream>,
    requests: u64,
}

impl Client {
    /// Greets the server behind a relay's socket, and gives its tools.
    pub fn connect(socket: &Path) -> io::Result<(Self, Vec<Tool>)> {
        let mut client = Self { socket: BufReader::new(UnixStream::connect(socket)?), requests: 0 };
        let identity = json!({"name": "vetrun", "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": identity});
        let has_tools =
            client.request("initialize", &hello)?["capabilities"].get("tools").is_some();
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;

        let (mut tools, mut page) = (Vec::new(), has_tools.then(|| json!({})));
        while let Some(params) = page {
            let listed = client.request("tools/list", &params)?;
            tools.extend(listed["tools"].as_array().into_iter().flatten().map(|tool| Tool {
                name: tool["name"].as_str().unwrap_or_default().to_owned(),
                description: tool["description"].as_str().unwrap_or_default().to_owned(),
                parameters: tool["inputSchema"].clone(),
            }));
            page = listed["nextCursor"].as_str().map(|cursor| json!({"cursor": cursor}));
        }
        Ok((client, tools))
    }

    /// The result's text. A tool's own failure is an error too.
    pub fn call(&mut self, tool: &str, args: &Value) -> io::Result<String> {
        let result = self.request("tools/call", &json!({"name": tool, "arguments": args}))?;
        let blocks = result["content"].as_array().into_iter().flatten();
        let text = Vec::from_iter(blocks.filter_map(|block| block["text"].as_str())).join("\n");
        if result["isError"] == true { Err(io::Error::other(text)) } else { Ok(text) }
    }

    fn request(&mut self, method: &str, params: &Value) -> io::Result<Value> {
        self.requests += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}),
        )?;
        loop {
            let mut line = Vec::new();
            if self.socket.read_until(b'\n', &mut line)? == 0 {
                return Err(io::Error::other("the server has gone"));
            }
            let message: Value = serde_json::from_slice(&line).unwrap_or_default();
            match message.get("result") {
                _ if message["method"] == "ping" => {
                    self.send(&json!({"jsonrpc": "2.0", "id": message["id"], "result": {}}))?
                }
                _ if is_request(&message) => {
                    self.send(&error_response(&message["id"], METHOD_NOT_FOUND, "not offered"))?
                }
                _ if message["id"] != self.requests => {}
                Some(result) => return Ok(result.clone()),
                None => return Err(io::Error::other(message["error"].to_string())),
            }
        }
    }

    fn send(&mut self, message: &Value) -> io::Result<()> {
        self.socket.get_ref().write_all(format!("{message}\n").as_bytes())
    }
}
