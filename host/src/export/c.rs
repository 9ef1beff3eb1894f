//! The C header.

use std::fmt::{self, Display, Formatter};

use labelfree_core::integer::CERTAIN;

use super::{Export, Form, Runnable, indented, joined};

const WORDS_PER_LINE: usize = 8;

pub(super) struct Header<'a> {
    pub export: &'a Export<'a>,
    /// A C identifier.
    pub name: &'a str,
}

/// A string literal of UTF-8 bytes. Octal escapes end by themselves, and `?` could start a trigraph.
fn literal(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// Compilers warn of a literal that is denormal, so such a one is written as zero.
fn float(value: &f32) -> String {
    format!("{:?}f", if value.is_subnormal() { 0.0 } else { *value })
}

impl Display for Header<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (Self { export, name }, upper) = (self, self.name.to_uppercase());
        export.summary().iter().try_for_each(|line| writeln!(f, "/* {line} */"))?;
        writeln!(f, "\n#ifndef LABELFREE_EXPORT_{name}\n#define LABELFREE_EXPORT_{name}\n")?;
        writeln!(
            f,
            "#include \"labelfree.h\"\n\n#define {upper}_CLASSES {}\n",
            export.labels.len()
        )?;
        self.names(f, "The name of a class", "label", &export.labels)?;
        let kind = if export.runnable.is_some() { "model" } else { "prior" };
        let lines = export.stored.chunks(WORDS_PER_LINE);
        let words = indented(lines, |line| joined(line, |word| format!("{word:#010x}")));
        writeln!(f, "static const uint32_t {name}_{kind}[] = {{\n{words}}};\n")?;
        if let Some(runnable) = &export.runnable {
            self.model(f, runnable)?;
            self.test(f, runnable)?;
        }
        writeln!(f, "#endif")
    }
}

/// The start of the library's names for this form.
fn prefix(form: Form) -> &'static str {
    if form == Form::Integer { "labelfree_integer" } else { "labelfree" }
}

impl Header<'_> {
    fn names(
        &self,
        f: &mut Formatter<'_>,
        comment: &str,
        kind: &str,
        names: &[impl AsRef<str>],
    ) -> fmt::Result {
        let (name, count) = (self.name, names.len());
        let names: String =
            names.iter().map(|name| format!("        {},\n", literal(name.as_ref()))).collect();
        write!(
            f,
            "/* {comment}, in UTF-8, or NULL past the last. */
static inline const char *{name}_{kind}(size_t index) {{
    static const char *const names[] = {{
{names}    }};
    return index < {count} ? names[index] : NULL;
}}

"
        )
    }

    fn model(&self, f: &mut Formatter<'_>, runnable: &Runnable<'_>) -> fmt::Result {
        let Runnable { form, ref columns, reads_symbols, window, units, words, .. } = *runnable;
        let (name, upper, prefix) = (self.name, self.name.to_uppercase(), prefix(form));
        let (comment, kind) = match reads_symbols {
            true => ("The text of a symbol, whose index is pushed", "symbol"),
            false => ("The name of a value of a row", "column"),
        };
        let start = if units == 0 { "start" } else { "start_network" };
        let (lag, arguments) = match form {
            Form::Float { lag } => (lag, format!("{upper}_LAG, ")),
            Form::Integer => (0, String::new()),
        };
        writeln!(f, "#define {upper}_{}S {}\n", kind.to_uppercase(), columns.len())?;
        self.names(f, comment, kind, columns)?;
        write!(
            f,
            "/* Each answer is for the frame this many before the latest. */
#define {upper}_LAG {lag}
/* The rows that make one frame, or zero if each row is a frame. */
#define {upper}_WINDOW {window}
#define {upper}_WORDS {words}

/* All the RAM of one stream. It must stay where it is once it has started. */
typedef struct {{
    {prefix}_stream stream;
    float memory[{upper}_WORDS];
}} {name}_classifier;

/* Checks the model, and starts a sequence. */
static inline labelfree_status {name}_start({name}_classifier *classifier) {{
    return {prefix}_{start}(&classifier->stream, {name}_model, sizeof {name}_model,
        {arguments}classifier->memory, {upper}_WORDS);
}}

"
        )
    }

    fn test(&self, f: &mut Formatter<'_>, runnable: &Runnable<'_>) -> fmt::Result {
        let Runnable { form, reads_symbols, ref vectors, .. } = *runnable;
        let (name, upper, prefix) = (self.name, self.name.to_uppercase(), prefix(form));
        let (steps, frames) = (vectors.steps, vectors.expected.len());
        let count = vectors.rows.len() + vectors.symbols.len();
        let (table, rows, push) = match reads_symbols {
            true => (
                format!("size_t {name}_test_rows[]"),
                indented(&vectors.symbols, usize::to_string),
                format!("push_symbol(stream, {name}_test_rows[step % {count}]"),
            ),
            false => (
                format!("float {name}_test_rows[][{upper}_COLUMNS]"),
                indented(&vectors.rows, |row| format!("{{{}}}", joined(row, float))),
                format!("push_f32(stream, {name}_test_rows[step % {count}], {upper}_COLUMNS"),
            ),
        };
        let (how, number, agree, end) = match form {
            Form::Float { .. } => (
                "to within 1e-5",
                "float",
                "a - b <= 1e-5f && b - a <= 1e-5f",
                "labelfree_drain(stream, &decision)",
            ),
            Form::Integer => ("exactly", "uint16_t", "a == b", "LABELFREE_WAITING"),
        };
        let probability = |p: &f32| match form {
            Form::Float { .. } => float(p),
            Form::Integer => (p * f32::from(CERTAIN)).to_string(),
        };
        let expected =
            indented(&vectors.expected, |row| format!("{{{}}}", joined(row, probability)));
        write!(
            f,
            "static const {table} = {{
{rows}}};

static const {number} {name}_test_probabilities[][{upper}_CLASSES] = {{
{expected}}};

/* Whether this device gives the host's answers, {how}. It restarts the classifier. */
static inline bool {name}_self_test({name}_classifier *classifier) {{
    {prefix}_stream *stream = &classifier->stream;
    {prefix}_decision decision;
    size_t frame = 0;
    bool agree = true;
    {prefix}_restart(stream);
    for (size_t step = 0; step < {steps} + {frames} && frame < {frames}; step++) {{
        labelfree_status status = step < {steps}
            ? {prefix}_{push}, &decision)
            : {end};
        if (status != LABELFREE_OK) continue;
        for (size_t label = 0; label < {upper}_CLASSES; label++) {{
            {number} a = decision.probabilities[label], b = {name}_test_probabilities[frame][label];
            agree = agree && {agree};
        }}
        frame++;
    }}
    {prefix}_restart(stream);
    return agree && frame == {frames};
}}

"
        )
    }
}
