//! A solver and evaluator that do nothing but answer. The benchmark compiles this file by itself.
//!
//! It reports all the time that it takes over `prepare` and `execute`, so the rest is the runner's.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::time::{Duration, Instant};

const RESULT: &str = r#"{"schema_version":1,"schema":"any.json","data":{},"files":[]}"#;
const METRICS: &str = r#"{"schema_version":1,"schema":"any.json","data":{}}"#;

fn main() -> io::Result<()> {
    let pipe = |name| std::env::var(name).map(|fd| format!("/dev/fd/{fd}")).unwrap_or_default();
    let requests = BufReader::new(File::open(pipe("METEWAND_PROTOCOL_READ_FD"))?);
    let mut replies = File::options().write(true).open(pipe("METEWAND_PROTOCOL_WRITE_FD"))?;
    let mut preparing = Duration::ZERO;
    for request in requests.lines() {
        let (started, request) = (Instant::now(), request?);
        let field = |name: &str| {
            let rest = request.split_once(&format!("\"{name}\":\"")).map_or("", |(_, rest)| rest);
            rest.split('"').next().unwrap_or_default()
        };
        let method = field("method");
        let more = match method {
            "hello" => format!(
                r#","protocol":1,"worker_id":"{}","sdk":null,"capabilities":[{}]"#,
                field("worker_id"),
                if field("role") == "implementation" { r#""one_shot""# } else { "" }
            ),
            "execute" => {
                fs::write(format!("{}/result.json", field("result_dir")), RESULT)?;
                format!(
                    r#","result":{{"manifest":"result.json"}},"statistics":{{}},"implementation_time_ns":{}"#,
                    (preparing + started.elapsed()).as_nanos()
                )
            }
            "evaluate" => {
                fs::write(field("metrics_path"), METRICS)?;
                r#","verdict":"reached""#.to_owned()
            }
            _ => String::new(),
        };
        let reply = format!("{{\"id\":\"{}\",\"ok\":true{more}}}\n", field("id"));
        preparing = started.elapsed();
        replies.write_all(reply.as_bytes())?;
        if method == "shutdown" {
            break;
        }
    }
    Ok(())
}
