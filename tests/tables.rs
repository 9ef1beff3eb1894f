//! Tables as people save them, and as they get them wrong.

use labelfree::{Error, Known, Prior, Recording};

use crate::support::{Folder, names};

const CLEAN: &str = "sequence,amps,flow\na,0.5,1\na,-1.25,2\nb,3,4.5\n";

fn read(bytes: impl AsRef<[u8]>) -> Result<Recording, Error> {
    Recording::read(Folder::new().write("table.csv", bytes))
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, line: Option<u64>, cause: &str) {
    let error = result.unwrap_err();
    assert!(error.path.is_some() && error.line == line && error.cause.contains(cause), "{error}");
}

#[test]
fn ordinary_variants_read_the_same() {
    let utf16: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', "\t").replace('.', ","),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace("sequence", "\"Sequence\""),
        CLEAN.replace("\nb", "\n\n,,\n# moved the sensor\nb"),
        CLEAN.trim_end().into(),
        CLEAN.replace("flow\n", "flow\n,A,l/min\n"),
        format!("{CLEAN}b,7"),
        format!("{CLEAN}b,7,8\0\0\0"),
        format!("{CLEAN}Total,2.25,7.5\n"),
        format!("\u{feff}{CLEAN}"),
        format!("Pump log,,\nExported, 2027,\n\n{CLEAN}"),
        format!("# logger 7, firmware 2, rev b\n{CLEAN}"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let recording =
            read(&bytes).unwrap_or_else(|error| panic!("{error} in {}", bytes.escape_ascii()));
        assert_eq!(
            recording.features(),
            (&["amps", "flow"].map(String::from)[..], &[0.5, 1.0, -1.25, 2.0, 3.0, 4.5][..])
        );
        assert_eq!(recording.locate(2), Some(("b", 0)));
    }
}

#[test]
fn rows_that_are_left_out_are_named_and_a_repeated_header_cuts() {
    let recording = read("a,b,c\nA,V,V\n1,2,3\na,b,c\n4,5,6\n7,8,9\n1,2").unwrap();
    assert_eq!((recording.sequences().count(), recording.locate(1)), (2, Some(("0", 1))));
    let expected =
        ["line 2: the row holds units", "header comes again", "line 7: the last row is cut"];
    assert_eq!(recording.notes().len(), expected.len());
    assert!(recording.notes().iter().zip(expected).all(|(note, words)| note.contains(words)));
    assert_eq!(read("sequence,a\nMon.,1\nmon,2\nx,3\nX,4\n").unwrap().sequences().count(), 3);
}

#[test]
fn one_column_and_no_header_are_tables_too() {
    assert_eq!(read("amps\n1,5\n2,25\n").unwrap().features().1, [1.5, 2.25]);
    assert_eq!(
        read("Pump log\namps\n1\n2\n").unwrap().features(),
        (&["amps".to_owned()][..], &[1.0, 2.0][..])
    );
    assert_eq!(
        read("1,2\n3,4\n").unwrap().features(),
        (&["1", "2"].map(String::from)[..], &[1.0, 2.0, 3.0, 4.0][..])
    );
    assert_eq!(read("symbol\n#\n;\n\",\"\n|\n").unwrap().frames(), 4);
}

#[test]
fn missing_values_keep_their_place_and_text_is_left_out() {
    let recording = read(
        "when,amps,on\n2027-01-02 10:00,1,TRUE\n2027-01-02 10:01,,false\n2027-01-02 10:02,NA,nan\n",
    )
    .unwrap();
    assert_eq!(format!("{:?}", recording.features().1), "[1.0, 1.0, NaN, 0.0, NaN, NaN]");
    assert_eq!(recording.left_out(), ["when"]);
}

#[test]
fn faults_are_named_with_their_line() {
    for (text, line, cause) in [
        ("", None, "empty"),
        ("a,b\n", None, "no rows"),
        ("a,b\n1,2\n\n\n3,x\n", Some(5), "\"x\" in column \"b\" is not a number"),
        ("a,b\r\n1,2\r\n\r\n3,4\r\n5\r\n", Some(5), "1 cells"),
        ("a,b\n1,2\n3,4\n5,6,7\n", Some(4), "3 cells"),
        ("a,a\n1,2\n", Some(1), "two columns"),
        ("a,b\n1,2\n\"1,234\",5\n", Some(3), "thousands"),
        ("a;b\n1,5;2\n1.234;5\n", Some(3), "decimal commas"),
        ("sequence,a\nx,1\ny,2\nx,3\n", Some(4), "starts again"),
        ("a,b\n1,2\n3,4\n5,\"6\n7,8\n", Some(4), "quote is left open"),
        ("PK\x03\x04\0\0\x08", None, "not a text table"),
    ] {
        assert_refused(read(text), line, cause);
    }
    assert_refused(read(format!("a\n1\n2\n{}", "9".repeat(3 << 20))), Some(4), "bytes long");
}

fn matrix(text: &str) -> Result<Prior, Error> {
    Prior::read(Folder::new().write("matrix.csv", text))
}

#[test]
fn a_matrix_may_name_its_rows_and_hold_counts() {
    let expected = Prior::from_matrix(names(2), &[0.75, 0.25, 1.0, 0.0]).unwrap();
    for text in [
        "from,c0,c1\nc0,0.75,0.25\nc1,1,0\n",
        ",c1,C0\nc0,1,3\nc1,,8\n",
        "c1,from,remark,c0\n1,c0,busy,3\n-,c1,,1\n",
        "from,c0,c1,All\nc0,3,1,4\nc1,8,0,8\nAll,11,1,12\n",
        "c0,c1\n0.75,0.25\n1,0\n",
    ] {
        assert_eq!(matrix(text).unwrap(), expected, "{text}");
    }
    assert_refused(matrix(",a,b\na,1,1\nb,0,0\n"), Some(3), "row of \"b\"");
    assert_refused(matrix(",a,b\na,1,1\nc,1,1\n"), Some(3), "not among the columns");
    assert_refused(matrix(",a,b,c\na,1,1,1\nb,1,1,0\n"), None, "no row for \"c\"");
    assert_refused(matrix(",a,b\na,1,#DIV/0!\nb,1,1\n"), Some(2), "not a weight");
    assert_refused(matrix(",a,b\na,0.9,0.5\nb,0.1,0.5\n"), None, "transpose");
}

#[test]
fn words_in_any_case_are_one_label_but_letters_are_not() {
    let labels = |text| {
        Prior::read_labels(Folder::new().write("labels.csv", text))
            .map(|prior| prior.labels().join(" "))
    };
    assert_eq!(labels("label\nrest\nRest\nPump\n").unwrap(), "Pump rest");
    assert_eq!(labels("label\nl\u{e4}uft\nla\u{308}uft\naus\n").unwrap(), "aus l\u{e4}uft");
    assert_eq!(labels("label\na\nA\nb\n").unwrap(), "A a b");
    assert_refused(labels("sequence,label\n1,a\n1,\n"), Some(3), "empty");
    assert_refused(labels("sequence,state\n1,a\n1,b\n"), Some(1), "no column named \"label\"");
    assert_refused(labels("label\na\na\n"), None, "2 to 128 labels");
}

#[test]
fn a_mistyped_label_is_refused_and_a_rare_one_is_not() {
    let labels = |odd: &str| {
        let cycles = ("rinse\n".repeat(9) + &"stage1\n".repeat(5)).repeat(12);
        Prior::read_labels(Folder::new().write("labels.csv", format!("label\n{odd}\n{cycles}")))
    };
    for odd in ["rinze", "rnise", "rinse.", "rin", "**rinse**", "rinsse\nrinsse\nrinsse"] {
        assert_refused(labels(odd), Some(2), "did you mean \"rinse\"");
    }
    assert_eq!(labels("RINSE").unwrap().labels(), ["rinse", "stage1"]);
    for rare in ["stage2\nstage2", "fault\nfault"] {
        assert_eq!(labels(rare).unwrap().labels().len(), 3);
    }
}

#[test]
fn known_frames_are_placed_and_checked() {
    let inputs = read(CLEAN).unwrap();
    let known = |rows| {
        inputs.read_known(
            Folder::new().write("known.csv", format!("sequence,frame,label\n{rows}")),
            &names(2),
        )
    };
    assert_eq!(
        known("b,0,C1\na,0,\na,1,c0\n").unwrap(),
        [Known { frame: 1, label: 0 }, Known { frame: 2, label: 1 }]
    );
    assert_refused(known("b,1,c0\n"), Some(2), "frames 0 to 0");
    assert_refused(known("z,0,c0\n"), Some(2), "no sequence");
    assert_refused(known("a,0,c2\n"), Some(2), "no label \"c2\"");
    assert_refused(known("a,0,c0\na,0,c1\n"), Some(3), "another label");
}
