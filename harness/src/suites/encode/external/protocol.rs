//! The JSON lines that `--encoder` speaks. docs/encoder-protocol.md is the reference.
//!
//! ```text
//! -> {"protocol":1,"id":0,"subject":"f","params":[...],...}
//! <- {"id":0,"string":"vlS16ip"}    or    {"id":0,"refused":"why"}    or    {"id":0,"skipped":"why"}
//! ```
//!
//! Beside its `string`, a reply may have `offsets` and an `unboxing_key`.

use std::process::ExitStatus;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::process::{CommandLine, Event, Interactive, LINE_LIMIT};
use crate::suites::encode::request::{Reply, Request};
use crate::toolchain::{ToolError, time_limit};

/// Within a version, fields are only ever added.
const PROTOCOL: u32 = 1;

/// How long an encoder may take over one reply, unless `WASM_ABI_TIMEOUT` says otherwise.
const REPLY_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Serialize)]
struct RequestLine {
    protocol: u32,
    id: usize,
    #[serde(flatten)]
    request: Request,
}

#[derive(Deserialize)]
struct ReplyLine {
    id: usize,
    string: Option<String>,
    offsets: Option<Value>,
    unboxing_key: Option<Value>,
    refused: Option<String>,
    /// Of any type, since older encoders were free to send a field of this name beside their answer.
    skipped: Option<Value>,
}

/// One run of an encoder's command.
pub struct Session {
    program: Interactive,
    timeout: Duration,
    answered: usize,
}

/// Why nothing more that a program says can be trusted. Each message follows the encoder's name.
#[derive(Debug, thiserror::Error)]
pub enum ProtocolFailure {
    #[error("crashed ({0})")]
    Crashed(ExitStatus),
    #[error("ended before it had answered every request")]
    Short,
    #[error("timed out: it made no progress for {0:?} (WASM_ABI_TIMEOUT sets the limit, in seconds)")]
    Hung(Duration),
    #[error("wrote a line of more than {} MiB", LINE_LIMIT >> 20)]
    TooLong,
    #[error("wrote a line that is not a valid reply: {problem}")]
    Garbage { line: String, problem: String },
}

impl Session {
    pub fn start(
        command: &str,
        requests: impl Iterator<Item = Request> + Send + 'static,
    ) -> Result<Session, ToolError> {
        let is_overridden = std::env::var_os("WASM_ABI_TIMEOUT").is_some_and(|text| !text.is_empty());
        let timeout = if is_overridden { time_limit()? } else { REPLY_TIMEOUT };
        let lines = requests.enumerate().map_while(|(id, request)| {
            serde_json::to_string(&RequestLine { protocol: PROTOCOL, id, request }).ok()
        });
        let remedy = "an encoder is a program with its arguments, and is run without a shell";
        let program = Interactive::start(&mut CommandLine::parse(command)?.command(), lines, timeout)
            .map_err(|error| ToolError::Run { error, remedy })?;
        Ok(Session { program, timeout, answered: 0 })
    }

    pub fn reply(&mut self) -> Result<Reply, ProtocolFailure> {
        let line = self.line()?.ok_or(ProtocolFailure::Short)?;
        let reply =
            parse(&line, self.answered).map_err(|problem| ProtocolFailure::Garbage { line, problem })?;
        self.answered += 1;
        Ok(reply)
    }

    /// After its last reply, the program must end well and say no more.
    pub fn end(&mut self) -> Result<(), ProtocolFailure> {
        let problem = "every request had been answered".to_owned();
        self.line()?.map_or(Ok(()), |line| Err(ProtocolFailure::Garbage { line, problem }))
    }

    pub fn answered(&self) -> usize {
        self.answered
    }

    pub fn stderr_tail(self) -> String {
        self.program.stderr_tail()
    }

    fn line(&mut self) -> Result<Option<String>, ProtocolFailure> {
        match self.program.next_event() {
            Event::Line(line) => Ok(Some(line)),
            Event::Exit(status) if status.success() => Ok(None),
            Event::Exit(status) => Err(ProtocolFailure::Crashed(status)),
            Event::TooLong => Err(ProtocolFailure::TooLong),
            Event::TimedOut => Err(ProtocolFailure::Hung(self.timeout)),
        }
    }
}

impl ProtocolFailure {
    pub fn line(&self) -> Option<&str> {
        if let ProtocolFailure::Garbage { line, .. } = self { Some(line) } else { None }
    }
}

fn parse(line: &str, expected: usize) -> Result<Reply, String> {
    // .NET's UTF-8 writers start with a byte-order mark.
    let reply = serde_json::from_str(line.trim_start_matches('\u{feff}')).map_err(|error| {
        let problem = if error.is_data() {
            "it is not an object with a numeric `id` and text"
        } else {
            "it is not JSON"
        };
        format!("{problem}, at column {}", error.column())
    })?;
    match reply {
        ReplyLine { id, .. } if id != expected => {
            Err(format!("its `id` is {id}, and {expected} was expected"))
        }
        ReplyLine { string: Some(string), refused: None, offsets, unboxing_key, .. } => {
            let offsets = offsets.map(serde_json::from_value).transpose();
            let unboxing_key = unboxing_key.map(serde_json::from_value).transpose();
            Ok(Reply::Detailed {
                string,
                offsets: offsets.map_err(|_| "its `offsets` are not a list of whole numbers from 0")?,
                unboxing_key: unboxing_key.map_err(|_| "its `unboxing_key` is not text")?,
            })
        }
        ReplyLine { string: None, refused: Some(reason), .. } => Ok(Reply::Refused(reason)),
        ReplyLine { string: None, refused: None, skipped: Some(Value::String(reason)), .. } => {
            Ok(Reply::Skipped(reason))
        }
        ReplyLine { .. } => Err("it needs either `string` or `refused`, or else `skipped`".to_owned()),
    }
}
