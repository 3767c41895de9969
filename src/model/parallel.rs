//! Two jobs at once, for commands too short to pay for starting a thread pool.

use std::thread;

pub fn both<A: Send, B>(first: impl Fn() -> A + Sync, second: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let helper = thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, &first);
        let second = second();
        match helper {
            Ok(helper) => (helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second),
            Err(_) => (first(), second),
        }
    })
}
