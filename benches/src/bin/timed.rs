//! Prints the least processor time of a job, in seconds: `timed WORK SHAPE [KERNEL]`.

use std::env;
use std::iter::repeat_with;
use std::time::Duration;

use cpu_time::ProcessTime;
use labelfree_benches::work::WORKS;
use labelfree_core::Kernel;

/// A job is repeated at least this often, and for this long.
const REPEATS: usize = 3;
const PATIENCE: Duration = Duration::from_millis(500);

fn main() -> Result<(), &'static str> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [work, shape, kernel @ ..] = &arguments[..] else {
        return Err("usage: timed WORK SHAPE [KERNEL]");
    };
    let (_, prepare) = WORKS.iter().find(|(name, _)| name == work).ok_or("no such work")?;
    let kernel = Kernel::available().find(|k| kernel.iter().all(|name| name == k.name()));
    let mut job = prepare(shape.parse()?, kernel.ok_or("no such kernel here")?);
    let began = ProcessTime::now();
    let times = repeat_with(|| {
        let start = ProcessTime::now();
        job();
        start.elapsed()
    });
    let times =
        times.enumerate().take_while(|&(done, _)| done < REPEATS || began.elapsed() < PATIENCE);
    println!("{}", times.map(|(_, time)| time).min().unwrap_or_default().as_secs_f64());
    Ok(())
}
