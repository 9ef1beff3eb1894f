//! One frame through an affine layer, a few outputs at a time so that their sums stay in registers.

/// How to compile a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Code {
    /// For sizes known at run time: two narrow tiles, which take little flash.
    Compact,
    /// For constant sizes: wide, unrolled tiles. Those that are not needed fold away, with every check.
    Fitted,
}

/// The arithmetic of a layer.
pub(crate) trait Weight: Copy {
    /// What it multiplies.
    type Input: Copy;
    /// The type of a bias and of an output.
    type Sum: Copy;
    /// The most sums that fit in registers beside the pointers and operands.
    const WIDEST: usize;
    /// Inputs for each turn of a fitted loop, where the compiler does not unroll it by itself.
    const UNROLL: usize;

    /// `sum + input · self`.
    fn add_to(self, sum: Self::Sum, input: Self::Input) -> Self::Sum;
}

impl Weight for f32 {
    type Input = f32;
    type Sum = f32;
    const WIDEST: usize = if cfg!(baseline) { 1 } else { 16 };
    const UNROLL: usize = 1;

    #[inline(always)]
    fn add_to(self, sum: f32, input: f32) -> f32 {
        if cfg!(baseline) { super::soft::add_product(sum, input, self) } else { sum + input * self }
    }
}

/// `outputs[j] = bias[j] + Σᵢ inputs[i] · weights[i][j]`, summed in that order.
#[inline(always)]
pub(crate) fn affine<W: Weight>(
    code: Code,
    layer: (&[W], &[W::Sum]),
    inputs: &[W::Input],
    outputs: &mut [W::Sum],
) {
    let done = tiles::<W, 16>(code, layer, inputs, outputs, 0);
    let done = tiles::<W, 12>(code, layer, inputs, outputs, done);
    let done = tiles::<W, 10>(code, layer, inputs, outputs, done);
    let done = tiles::<W, 8>(code, layer, inputs, outputs, done);
    let done = tiles::<W, 6>(code, layer, inputs, outputs, done);
    let done = tiles::<W, 4>(code, layer, inputs, outputs, done);
    let done = tiles::<W, 2>(code, layer, inputs, outputs, done);
    tiles::<W, 1>(code, layer, inputs, outputs, done);
}

/// Computes as many whole tiles as fit after the first `done` outputs, and returns where they end.
#[inline(always)]
fn tiles<W: Weight, const TILE: usize>(
    code: Code,
    (weights, bias): (&[W], &[W::Sum]),
    inputs: &[W::Input],
    outputs: &mut [W::Sum],
    mut done: usize,
) -> usize {
    let width = bias.len();
    let is_used = if code == Code::Fitted { TILE <= W::WIDEST } else { matches!(TILE, 4 | 1) };
    while is_used && let Some(&(mut sums)) = tile::<_, TILE>(bias, done) {
        let (mut inputs, mut rows) = (inputs, weights);
        while code == Code::Fitted
            && W::UNROLL > 1
            && let Some(group) = inputs.split_off(..W::UNROLL)
            && let Some(rows) = rows.split_off(..W::UNROLL * width)
        {
            add_rows(&mut sums, group, (rows, width), done);
        }
        add_rows(&mut sums, inputs, (rows, width), done);
        if let Some(tile) = outputs.get_mut(done..).and_then(<[_]>::first_chunk_mut) {
            *tile = sums;
        }
        done += TILE;
    }
    done
}

#[inline(always)]
fn add_rows<W: Weight, const TILE: usize>(
    sums: &mut [W::Sum; TILE],
    inputs: &[W::Input],
    (mut rows, width): (&[W], usize),
    first: usize,
) {
    for &input in inputs {
        let Some(row) = rows.split_off(..width) else { return };
        let Some(weights) = tile::<_, TILE>(row, first) else { return };
        for at in 0..TILE {
            sums[at] = weights[at].add_to(sums[at], input);
        }
    }
}

#[inline(always)]
fn tile<T, const TILE: usize>(row: &[T], first: usize) -> Option<&[T; TILE]> {
    row.get(first..)?.first_chunk()
}
