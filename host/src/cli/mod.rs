//! One module for each command. Results go to standard output, and all else to standard error.

mod adapt;
mod decipher;
mod demo;
mod embed;
mod eval;
mod export;
mod findings;
mod fit;
mod inputs;
mod inspect;
mod layers;
mod method;
mod paper;
mod predict;
mod pretrain;
mod replay;
mod terminal;
mod verify;

use std::io;
use std::process::ExitCode;

use clap::Parser;

/// Learn a classifier with no labelled data, from unlabelled recordings and knowledge of how the
/// labels follow each other.
#[derive(Parser)]
#[command(
    name = "labelfree",
    version,
    after_help = "Exit status: 0 done, 1 bad input, 2 bad usage, 3 not trustworthy."
)]
enum Command {
    Demo(demo::Demo),
    Fit(fit::Fit),
    Predict(predict::Predict),
    Eval(eval::Eval),
    Adapt(adapt::Adapt),
    Export(export::Export),
    Inspect(inspect::Inspect),
    Replay(replay::Replay),
    Pretrain(pretrain::Pretrain),
    Embed(embed::Embed),
    Decipher(decipher::Decipher),
    Verify(verify::Verify),
    Paper(paper::Paper),
}

/// Why a command did not succeed.
enum Failure {
    /// The input is at fault.
    Input(labelfree::Error),
    /// Standard output could not be written.
    Output(io::Error),
    /// The fit cannot be trusted, and the command has said why.
    Untrusted,
}

type Outcome<T = ()> = Result<T, Failure>;

impl From<labelfree::Error> for Failure {
    fn from(error: labelfree::Error) -> Self {
        Self::Input(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

pub fn run() -> ExitCode {
    let out = &mut io::stdout();
    let outcome = match Command::parse() {
        Command::Demo(command) => command.run(out),
        Command::Fit(command) => command.run(out),
        Command::Predict(command) => command.run(out),
        Command::Eval(command) => command.run(out),
        Command::Adapt(command) => command.run(out),
        Command::Export(command) => command.run(out),
        Command::Inspect(command) => command.run(out),
        Command::Replay(command) => command.run(out),
        Command::Pretrain(command) => command.run(out),
        Command::Embed(command) => command.run(out),
        Command::Decipher(command) => command.run(out),
        Command::Verify(command) => command.run(out),
        Command::Paper(command) => command.run(out),
    };
    let message = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        // The reader has all that it wants, as with `| head`.
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            return ExitCode::SUCCESS;
        }
        Err(Failure::Untrusted) => return ExitCode::from(3),
        Err(Failure::Output(error)) => format!("standard output: {error}"),
        Err(Failure::Input(error)) => error.to_string(),
    };
    terminal::say(format_args!("error: {message}"));
    ExitCode::FAILURE
}
