//! Understands the log of the config server, on the bootstrap host or in the cluster.
//!
//! The server logs no success. A request has succeeded if no error follows it.

use std::collections::HashMap;

use super::class::JoinClass;
use super::history::{FailedAttempt, JoinHistory};
use super::record::LogRecord;
use super::{JoinSuccess, JoinTask};
use crate::logs::log::line::LogTime;
use crate::logs::scanner::LogKind;

/// Anyone can ask for any pool, so the number of names that are remembered needs a bound.
const MOST_POOLS: usize = 100;
/// Someone who pastes no more lines than this has picked them as the config server's.
const LONGEST_EXCERPT: u64 = 30;
/// The errors for which the server answers 500, and which name their request.
const REQUEST_ERRORS: [&str; 2] = ["couldn't get config for req:", "couldn't convert config for req:"];

/// Follows the config server through one log.
#[derive(Default)]
pub struct ServerReader {
    /// When each pool was last asked for, unless an error has followed.
    open_requests: HashMap<String, Option<LogTime>>,
    last_pool: String,
    /// Up to this line the log is known, or taken, to be the config server's. Every Go server logs failed handshakes in
    /// the same words.
    last_own_line: u64,
}

impl ServerReader {
    pub fn new(kind: LogKind) -> Self {
        let last_own_line = match kind {
            LogKind::ConfigServer => u64::MAX,
            LogKind::Paste => LONGEST_EXCERPT,
            _ => 0,
        };
        Self { last_own_line, ..Self::default() }
    }

    /// Reads one record, and returns whether it is the server's.
    pub fn read(&mut self, record: &LogRecord<'_>, history: &mut JoinHistory) -> bool {
        if let Some((pool, client)) = parse_request(record.message) {
            history.pass(record, JoinTask::Handshake(client.to_owned()));
            self.open_request(pool, record, history);
        } else if let Some(text) = record.starting_at(&REQUEST_ERRORS) {
            let pool = requested_pool(text).map_or_else(|| self.last_pool.clone(), str::to_owned);
            self.fail(pool, classify_error(text), text, record, history);
        } else if let Some(text) = record.starting_at(&["refusing to serve bootstrap configuration to pool"]) {
            let pool = text.split('"').nth(1).unwrap_or("worker").trim_end_matches('\\');
            self.fail(pool.to_owned(), JoinClass::ServeMastersOnly, text, record, history);
        } else if let Some(text) = record.starting_at(&["unsupported Ignition version in Accept header"]) {
            self.fail(self.last_pool.clone(), JoinClass::SpecVersion, text, record, history);
        } else if let Some(text) = record.starting_at(&["could not find file: /etc/mcs/bootstrap/machine-"]) {
            self.fail(self.last_pool.clone(), JoinClass::Fetch404, text, record, history);
        } else if let Some(text) = record.starting_at(&["TLS handshake error from "]) {
            let is_own_line = record.line <= self.last_own_line && record.program.is_empty();
            if is_own_line {
                read_handshake_error(text, record, history);
            }
            return is_own_line;
        } else if record.has_any(&["Launching server on :22623"]) {
            history.pass(record, JoinTask::BootstrapRender);
        } else {
            return false;
        }
        self.last_own_line = u64::MAX;
        true
    }

    fn open_request(&mut self, pool: &str, record: &LogRecord<'_>, history: &mut JoinHistory) {
        if self.open_requests.len() >= MOST_POOLS {
            self.finish(history);
        }
        pool.clone_into(&mut self.last_pool);
        // Requests may overlap, so an error may yet come for the earlier one. It would then be recorded anew.
        if let Some(time) = self.open_requests.insert(pool.to_owned(), record.time()) {
            history.clear_errors(&JoinSuccess { task: JoinTask::Serve(pool.to_owned()), machine: None, time });
        }
    }

    fn fail(&mut self, pool: String, class: JoinClass, text: &str, record: &LogRecord<'_>, history: &mut JoinHistory) {
        self.open_requests.remove(&pool);
        let error = history.fail(record, FailedAttempt { class, task: JoinTask::Serve(pool.clone()), text });
        error.pool = (!pool.is_empty()).then_some(pool);
    }

    /// Takes the requests that no error has followed for successes.
    pub fn finish(&mut self, history: &mut JoinHistory) {
        for (pool, time) in self.open_requests.drain() {
            history.add_success(JoinSuccess { task: JoinTask::Serve(pool), machine: None, time });
        }
    }
}

/// Returns the pool and the client's address from `Pool P requested by address:"A:port" …`.
fn parse_request(message: &str) -> Option<(&str, &str)> {
    let (pool, client) = message.strip_prefix("Pool ")?.split_once(" requested by ")?;
    let address = client.trim_start_matches("address:").split(' ').next()?.trim_matches('"');
    Some((pool.trim_matches('"'), without_port(address)))
}

fn without_port(address: &str) -> &str {
    address.rsplit_once(':').map_or(address, |(host, _)| host)
}

/// Returns the pool from `… req: {worker 0xc0…}` or `… req: {machineConfigPool:worker version:0xc0…}`.
fn requested_pool(error: &str) -> Option<&str> {
    error.split_once('{')?.1.trim_start_matches("machineConfigPool:").split([' ', '}']).next()
}

fn classify_error(error: &str) -> JoinClass {
    let joined: String = error.chars().filter(|c| !c.is_whitespace() && *c != '\\').collect();
    let has = |phrase: &str| joined.contains(phrase);
    if has("refusingtoservebootstrap") {
        JoinClass::ServeMastersOnly
    } else if has("couldnotfetchpool") && has("\"notfound") {
        JoinClass::ServeNoPool
    } else if has("couldnotfetchconfig,err") {
        JoinClass::ServeEmptyStatus
    } else if has("couldnotfetchconfig") && has("\"notfound") {
        JoinClass::ServeNoRender
    } else if has("couldn'tconvertconfig") || has("failedtomigratekernelargs") {
        JoinClass::SpecVersion
    } else {
        JoinClass::Fetch500
    }
}

/// Reads `TLS handshake error from A:port: cause`. A health check hangs up, and a client that rejects the certificate
/// says so.
fn read_handshake_error(text: &str, record: &LogRecord<'_>, history: &mut JoinHistory) {
    if let Some((address, cause)) = text.trim_start_matches("TLS handshake error from ").split_once(": ")
        && cause.starts_with("remote error: tls:")
    {
        let task = JoinTask::Handshake(without_port(address).to_owned());
        history.fail(record, FailedAttempt { class: JoinClass::ServeTls, task, text });
    }
}
