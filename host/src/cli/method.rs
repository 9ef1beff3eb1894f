//! The options of `fit --method paper`.

use labelfree::paper::{Method, Optimiser};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Kind {
    /// Many starts, polished and judged
    Search,
    /// Stochastic gradient on objective (4) from one start, as published; it usually fails
    Paper,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Method")]
pub struct MethodOptions {
    /// How to learn
    #[arg(long, default_value = "search")]
    method: Kind,
    #[command(flatten)]
    settings: Option<Settings>,
}

#[derive(clap::Args)]
struct Settings {
    /// For paper: the weight of the generative regulariser
    #[arg(long, value_name = "X", default_value_t = Method::default().lambda)]
    lambda: f32,
    /// For paper: the sharpness of predictor and generator
    #[arg(long, value_name = "X", default_value_t = Method::default().sharpness)]
    gamma: f32,
    /// For paper: how many earlier labels the prior looks at
    #[arg(long, value_name = "N", default_value_t = Method::default().order)]
    order: usize,
    /// For paper: the rule for the steps
    #[arg(long, value_name = "RULE", value_enum, default_value_t = Method::default().optimiser)]
    optimiser: Optimiser,
    /// For paper: the step size
    #[arg(long, value_name = "X", default_value_t = Method::default().rate)]
    rate: f32,
    /// For paper: the consecutive frames in one step
    #[arg(long, value_name = "N", default_value_t = Method::default().batch)]
    batch: usize,
    /// For paper: the steps to take
    #[arg(long, value_name = "N", default_value_t = Method::default().steps)]
    steps: u32,
}

impl MethodOptions {
    /// The settings of the published method, if it was chosen. Without it they are bad usage, and
    /// the program exits as it does on any other.
    pub fn published(&self) -> Option<Method> {
        match (self.method, &self.settings) {
            (Kind::Search, None) => None,
            (Kind::Search, Some(_)) => {
                let message = "the options marked \"For paper\" need --method paper\n";
                clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, message).exit()
            }
            (Kind::Paper, None) => Some(Method::default()),
            (
                Kind::Paper,
                &Some(Settings { lambda, gamma, order, optimiser, rate, batch, steps }),
            ) => Some(Method { lambda, sharpness: gamma, order, optimiser, rate, batch, steps }),
        }
    }
}
