//! Measures the learner: its RAM, its instructions in all, and its longest push and slice.
//!
//! By itself it learns a simulated cycle of six classes with fourteen features. Built with
//! `LEARNER_FEED` and `LEARNER_SHAPE` set, as `tools/learn-set` does, it reads a file instead.

#![no_std]
#![no_main]

use core::ffi::CStr;

use labelfree_core::Budget;
use labelfree_core::learner::{Learner, Shape, Status};
use labelfree_core::model::StoredPrior;
use labelfree_core::prior::{Builder, Dwell, Link, Node};
use learning::{Machine, Phase};
use semihosting::fs::File;
use semihosting::io::Read;
use static_cell::ConstStaticCell;

/// The features, classes, states, symbols, frames and lag, with spaces between.
const SHAPE: Shape = match option_env!("LEARNER_SHAPE") {
    Some(sizes) => parse_shape(sizes.as_bytes()),
    None => Shape { states: 17, ..Shape::new(14, 6) },
};
const M: usize = SHAPE.features;
/// The units of work in a slice.
const SLICE: usize = 6500;
static LEARNER: ConstStaticCell<Learner<M, { SHAPE.words() }>> =
    ConstStaticCell::new(Learner::new());

const fn parse_shape(mut text: &[u8]) -> Shape {
    let (mut sizes, mut at) = ([0; 6], 0);
    while let [letter, rest @ ..] = text {
        match letter {
            b' ' => at += 1,
            digit => sizes[at] = 10 * sizes[at] + (*digit - b'0') as usize,
        }
        text = rest;
    }
    let [features, classes, states, symbols, frames, lag] = sizes;
    Shape { features, classes, states, symbols, frames, lag }
}

/// One frame of a feed.
struct Record {
    frame: [f32; M],
    /// The true class of a test frame. Frames to learn from have none.
    truth: Option<u8>,
    ends_sequence: bool,
}

#[derive(Default)]
struct Costs {
    instructions: u64,
    searching: u64,
    longest_push: u64,
    longest_slice: u64,
    /// The true classes that wait for their labels, a byte each, the newest lowest.
    truths: u128,
    waiting: usize,
    tested: u32,
    right: u32,
}

impl Costs {
    fn mark(&mut self, class: usize) {
        self.waiting -= 1;
        self.right += u32::from((self.truths >> (8 * self.waiting)) as u8 == class as u8);
    }

    fn take(&mut self, learner: &mut Learner<M, { SHAPE.words() }>, record: &Record) {
        learner.freeze(record.truth.is_some());
        let (label, push) = board::instructions(|| learner.push(&record.frame));
        if let Some(truth) = record.truth {
            self.truths = self.truths << 8 | u128::from(truth);
            (self.tested, self.waiting) = (self.tested + 1, self.waiting + 1);
            label.into_iter().for_each(|label| self.mark(label.class));
        } else {
            (self.instructions, self.longest_push) =
                (self.instructions + push, self.longest_push.max(push));
        }
        while record.ends_sequence
            && let (Some(label), drain) = board::instructions(|| learner.drain())
        {
            match record.truth {
                Some(_) => self.mark(label.class),
                None => self.instructions += drain,
            }
        }
        while learner.has_work() {
            let (_, slice) = board::instructions(|| learner.work(Budget::new(SLICE)));
            self.searching += slice;
            (self.instructions, self.longest_slice) =
                (self.instructions + slice, self.longest_slice.max(slice));
        }
        if record.ends_sequence {
            learner.skip(0);
            self.waiting = 0;
        }
    }
}

/// A feed is little-endian words: a seed, the length of a stored prior, that prior, and then for
/// each frame its features and a word of its true class (255 for none) and whether a sequence ends.
#[inline(never)]
fn open_feed(path: &CStr, learner: &mut Learner<M, { SHAPE.words() }>) -> File {
    let mut file = File::open(path).expect("the feed opens");
    // Firmware would hold the prior in flash, so this buffer is not measured.
    let (mut header, mut prior) = ([0_u32; 2], [0_u32; 1 << 14]);
    file.read_exact(bytemuck::cast_slice_mut(&mut header)).expect("the feed has a header");
    let prior = &mut bytemuck::cast_slice_mut(&mut prior)[..header[1] as usize];
    file.read_exact(prior).expect("the feed has a prior");
    defmt::unwrap!(learner.start(
        SHAPE,
        defmt::unwrap!(StoredPrior::read(prior)).automaton,
        header[0]
    ));
    file
}

fn read_record(file: &mut File) -> Option<Record> {
    let (mut frame, mut tail) = ([0.0; M], [0; 4]);
    file.read_exact(bytemuck::cast_slice_mut(&mut frame)).ok()?;
    file.read_exact(&mut tail).ok()?;
    Some(Record {
        frame,
        truth: Some(tail[0]).filter(|&truth| truth != u8::MAX),
        ends_sequence: tail[1] != 0,
    })
}

/// A cycle of about 45 frames, as a heartbeat is at 50 frames a second.
fn simulated_phases(
    learner: &mut Learner<M, { SHAPE.words() }>,
) -> Result<[Phase<M>; 6], labelfree_core::Error> {
    const LASTS: [(u32, u32); 6] = [(4, 6), (2, 4), (4, 6), (4, 8), (8, 13), (6, 26)];
    let (mut nodes, mut links) = ([Node::EMPTY; 6], [Link::EMPTY; 6]);
    let mut prior = Builder::new(&mut nodes, &mut links);
    for (class, (low, high)) in LASTS.into_iter().enumerate() {
        prior.node(class, Dwell::between(low as f32, high as f32)?)?;
    }
    (0..6).try_for_each(|class| prior.link(class, (class + 1) % 6, 1.0))?;
    learner.start(SHAPE, prior.finish()?, 0)?;
    let levels =
        |class: usize| core::array::from_fn(|at| ((class + 1) * (at + 2) % 7) as f32 / 3.0);
    Ok(core::array::from_fn(|class| Phase { lasts: LASTS[class], levels: levels(class) }))
}

#[board::entry]
fn main() -> ! {
    const LEARNED: usize = 30_000;
    const TESTED: usize = 5_000;
    /// At 1.0 the clarity is half that of real heartbeats, so wins count half and searches are more.
    const NOISE: f32 = 0.7;
    let (learner, mut costs) = (LEARNER.take(), Costs::default());
    let (_, stack) = if let Some(path) = option_env!("LEARNER_FEED") {
        let mut bytes = [0; 256];
        bytes[..path.len()].copy_from_slice(path.as_bytes());
        let mut file =
            open_feed(CStr::from_bytes_until_nul(&bytes).expect("the path is short"), learner);
        board::stack(|| {
            core::iter::from_fn(|| read_record(&mut file))
                .for_each(|record| costs.take(learner, &record))
        })
    } else {
        let phases = defmt::unwrap!(simulated_phases(learner));
        let mut machine = Machine::new(&phases, NOISE);
        let records = (1..=LEARNED + TESTED).map(|t| {
            let (frame, truth) = machine.read();
            Record {
                frame,
                truth: (t > LEARNED).then_some(truth as u8),
                ends_sequence: t % 1000 == 0,
            }
        });
        board::stack(|| records.for_each(|record| costs.take(learner, &record)))
    };
    let (ram, wrong) =
        (board::static_ram() + stack, 1000 * (costs.tested - costs.right) / costs.tested);
    defmt::info!("{}; test error {}.{}%", learner, wrong / 10, wrong % 10);
    board::report("instructions", costs.instructions);
    board::report("searching", costs.searching);
    board::report("push", costs.longest_push);
    board::report("slice", costs.longest_slice);
    board::report("stack", stack);
    board::report("ram", ram);
    let is_within = ram <= 32 << 10 && wrong <= 150 && costs.instructions <= 2_000_000_000;
    let is_sound = learner.status() == Status::Trusted && costs.longest_slice <= 100_000;
    board::exit(is_sound && (is_within || option_env!("LEARNER_FEED").is_some()))
}
