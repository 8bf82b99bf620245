//! The readers, and the eigenvalues of what they read.

use std::f64::consts::PI;
use std::fs;

use flatmech_reduce::{Symmetric, eigenvalues, matrix};
use flatmech_tests::{assert_near, shared};

use super::data;
use super::meshes::{Beam, LENGTH, MASS, RIGIDITY, truss};

fn read(text: &str) -> Result<Symmetric, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k"), text).unwrap();
    let prefix = folder.path().join("").display().to_string();
    matrix(&folder.path().join("k"), &mut Vec::new()).map_err(|error| error.replace(&prefix, ""))
}

/// Six springs of 1000 N/m in a row from a wall, with 2 kg after every second one.
#[test]
fn both_forms_read_alike_and_a_singular_mass_gives_the_closed_form() {
    let (stiffness, mass) = (read(&data("chain_k.mtx")).unwrap(), read(&data("chain_m.mtx")).unwrap());
    assert_eq!(read(&data("chain_k.rsa")).unwrap(), stiffness);
    let found = eigenvalues(&stiffness, &mass, 6).unwrap();
    assert_eq!(found.len(), 3);
    for (found, odd) in found.into_iter().zip([1.0, 3.0, 5.0]) {
        assert_near(found, 4.0 * 500.0 / 2.0 * (odd * PI / 14.0).sin().powi(2), 1e-12);
    }
}

/// BCSSTK01 and BCSSTM01 of the Harwell-Boeing collection state no licence, so they are not kept here.
#[test]
fn bcsstk01_reads_alike_in_both_forms_and_has_its_eigenvalues() {
    let Some(folder) = shared("benchmarks/matrices") else { return };
    let file = |name: &str| folder.join(name);
    let [stiffness, other, mass] =
        ["bcsstk01.mtx", "bcsstk01.rsa", "bcsstm01.mtx"].map(|name| matrix(&file(name), &mut Vec::new()).unwrap());
    assert_eq!(stiffness, other);
    let listed = fs::read_to_string(file("bcsst01_eigenvalues_computed.csv")).unwrap();
    let listed: Vec<f64> = listed.lines().skip(1).map(|line| line.parse().unwrap()).collect();
    assert_eq!(listed.len(), 24);
    for count in [3, 48] {
        let found = eigenvalues(&stiffness, &mass, count).unwrap();
        assert_eq!(found.len(), count.min(24));
        found.into_iter().zip(&listed).for_each(|(found, listed)| assert_near(found, *listed, 1e-10));
    }
}

#[test]
fn every_spelling_of_a_matrix_reads_alike() {
    let expected = read("%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 4\n2 1 -1\n2 2 3\n").unwrap();
    assert_eq!(
        [expected.get(0, 0), expected.get(0, 1), expected.get(1, 0), expected.get(1, 1)],
        [4.0, -1.0, -1.0, 3.0]
    );
    for text in [
        "\u{feff}%%MatrixMarket MATRIX Coordinate Integer Symmetric\r\n% upper\r\n\r\n2 2 3\r\n1\t1\t4\r\n1 2 -1\r\n2 2 +3\r\n",
        "%%MatrixMarket matrix coordinate real general\n2 2 5\n1 1 1\n1 1 3\n2 1 -1\n1 2 -1.0D0\n2 2 3",
        "%%MatrixMarket matrix array real general\r2 2\r4\r-1\r-1\r3\r",
        "%%MatrixMarket matrix array real symmetric\n2 2\n4\n-1\n3\n",
        "touching\n4 1 1 1 1\nRUA 2 2 4 0\n(3I1) (4I1) (1P,4D8.1) (2E8.1)\nF 1\n135\n1212\n 4.0D+00-1.0D+00-1.0+000    30.0\n 1.0 1.0\n",
        "narrow\r\n3 1 1 1\r\nrsa 2 2 3\r\n(3I5) (3I5) (3E25.16)\r\n1 3 4\r\n1 2 2\r\n4.0 -1.0 3.0\r\n",
    ] {
        assert_eq!(read(text).as_ref(), Ok(&expected), "{text}");
    }
}

#[test]
fn a_file_cut_short_anywhere_is_refused_or_warned_of() {
    let mut files = Beam { elements: 1, ..Beam::default() }.files();
    files.0[1] = files.0[1].trim_end().to_owned();
    let warnings = files.reduce("--freedoms x,y,rz --attach root=1 --modes 1").unwrap().warnings;
    assert!(warnings[0].contains("if it was cut short"), "{warnings:?}");
    let (market, boeing) = (data("chain_k.mtx"), data("chain_k.rsa"));
    for (text, safe) in [(&market, market.rfind(' ').unwrap() + 2), (&boeing, boeing.trim_end().len())] {
        for length in 1..safe {
            let error = read(&text[..length]).err().unwrap_or_else(|| panic!("{} passes", &text[..length]));
            assert!(error.starts_with("k:"), "{error}");
        }
    }
}

#[test]
fn a_wrong_matrix_is_refused_with_its_line() {
    for (name, from, to, message) in [
        ("chain_k.mtx", "6 6 11", "6 6 12", "k:14: the file ends after 11 of its 12 entries"),
        ("chain_k.mtx", "6 6 11", "6 6 10", "k:14: there are more entries than the 10 that line 3 announces"),
        ("chain_k.mtx", "6 6 11", "6 5 11", "k:3: the matrix is 6 by 5, not square"),
        ("chain_k.mtx", "6 6 11", "5 5 11", "k:13: the index 6 lies outside the matrix"),
        ("chain_k.mtx", "6 6 11", "9999999999 9999999999 11", "k:3: the matrix has 9999999999 rows"),
        ("chain_k.mtx", "symmetric", "general", "k:5: the matrix is not symmetric: (2, 1) is -1e3, but (1, 2) is 0e0"),
        ("chain_k.mtx", "3 2 ", "1 2 ", "k:5: a symmetric file holds one triangle, but this has both"),
        ("chain_k.mtx", "1 1 2000", "1 1 NaN", "k:4: expected a finite number, found `NaN`"),
        ("chain_k.mtx", "1 1 2000", "1 1 -2000", "k:4: the diagonal entry (1, 1) is negative"),
        ("chain_k.mtx", "real", "pattern", "k:1: a mass or stiffness matrix is `real` or"),
        ("chain_k.mtx", "%%MatrixMarket", "", "k:2: this is neither Matrix Market"),
        ("chain_k.rsa", "RSA", "RUA", "k:7: the matrix is not symmetric"),
        ("chain_k.rsa", "RSA", "PSA", "k:3: a mass or stiffness matrix is real and assembled"),
        ("chain_k.rsa", "   11   12", "   11   13", "k:5: the column pointers must rise from 1"),
        ("chain_k.rsa", "(4E20.12)", "(4A20)", "k:4: expected three formats"),
    ] {
        let error = read(&data(name).replacen(from, to, 1)).err().unwrap();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn files_of_different_sizes_or_a_wrong_table_of_nodes_are_refused() {
    let with = |index: usize, text: &str| {
        let mut files = Beam { elements: 2, ..Beam::default() }.files();
        files.0[index] = text.to_owned();
        files.reduce("--freedoms x,y,rz --attach root=1 --attach tip=3 --modes 1").map(|body| body.text)
    };
    let clean = with(2, "node,x,y,z\n1,0,0,0\n2,5,0,0\n3,10,0,0\n").unwrap();
    for table in [
        "0 0 0\n5 0 0\n10 0 0",
        "\u{feff}# mesh\r\n\"Y\";\"X\";\"ID\";\r\n0;0,5;1;\r\n;;;\r\n0;5,5;7;\r\n0;10,5;3;\r\n",
        "1\t0\t0\t0\n2\t5.0E0\t0\t0\n3\t10\t0\t0\n",
    ] {
        assert_eq!(with(2, table).as_ref(), Ok(&clean), "{table}");
    }
    for (index, text, message) in [
        (1, &*data("chain_m.mtx"), "`m` has 6 rows, but `k` has 9"),
        (1, " \n", "`m` is empty"),
        (2, "0 0 0\n5 0 0\n", "`k` has 9 rows, but the 2 nodes in `n` need 6"),
        (2, "0 0 0\n5000 0 0\n10000 0 0\n", "`k`: turning the body about z strains it"),
        (2, "0 0 0\n10 0 0\n5 0 0\n", "`k`: turning the body about z strains it"),
        (2, "1 0 0 0\n2 5 0 0\n2 10 0 0\n", "n:3: node 2 is already on line 2"),
        (2, "1 0 0 0\n2 5 0 0\n3 10 0\n", "n:3: expected 4 cells, found 3"),
        (2, "node,x,why\n1,0,0\n", "n:1: expected the titles node, x, y and z, found `why`"),
    ] {
        let error = with(index, text).err().unwrap();
        assert!(error.starts_with(message), "{error}");
    }
}

/// The entries of a Matrix Market file, each with its row and column from 1.
fn entries(text: &str) -> impl Iterator<Item = (usize, usize, f64)> {
    text.lines().skip(2).map(|line| match Vec::from_iter(line.split(' '))[..] {
        [row, column, value] => (row.parse().unwrap(), column.parse().unwrap(), value.parse().unwrap()),
        _ => panic!("{line}"),
    })
}

#[test]
fn a_matrix_with_few_digits_gives_the_right_frequency_or_says_that_it_may_not() {
    let rounded = |mut files: super::Files, digits: usize| {
        let head: String = files.0[0].split_inclusive('\n').take(2).collect();
        let lines =
            entries(&files.0[0]).map(|(row, column, value)| format!("{row} {column} {value:.*e}\n", digits - 1));
        files.0[0] = head + &lines.collect::<String>();
        files
    };
    let clamped = 1.875_104_07_f64.powi(2) * (RIGIDITY / MASS / LENGTH.powi(3)).sqrt();
    for digits in [6, 7] {
        let beam = rounded(Beam { elements: 97, ..Beam::default() }.files(), digits);
        let body = beam.reduce("--freedoms x,y,rz --attach root=1 --attach tip=98 --modes 2").unwrap();
        assert_near(body.full_frequencies[0], clamped, 1e-5);
        assert_near(body.frequencies[0], clamped, 1e-4);
        assert_eq!(body.warnings, [""; 0]);
    }
    // A point that lies nearly in the plane of those that hold it is a million times softer across that plane.
    let flat = truss(&[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.21, 0.33, 0.462]]);
    for (digits, is_doubted) in [(6, true), (12, false)] {
        let outcome = rounded(flat.clone(), digits).reduce("--attach root=1-3 --modes 1");
        let said = outcome.map_or_else(|error| error, |body| body.warnings.concat());
        assert_eq!(said.contains("the stiffness matrix has 6 significant digits"), is_doubted, "{said}");
        assert_eq!(said.is_empty(), !is_doubted);
    }
}

#[test]
fn the_files_of_abaqus_and_calculix_give_the_same_body() {
    let (clean, flags) = (Beam { elements: 2, ..Beam::default() }.files(), "--attach root=1 --attach tip=3 --modes 1");
    let expected = clean.reduce(&format!("--freedoms x,y,rz {flags}")).unwrap().text;
    let written = |entry: &dyn Fn(usize, usize, f64) -> String, nodes: &str| {
        let [stiffness, mass] = [0, 1].map(|k| entries(&clean.0[k]).map(|(i, j, value)| entry(i, j, value)).collect());
        super::Files([stiffness, mass, nodes.to_owned()])
    };
    let upper = written(&|row, column, value| format!("{column} {row} {value:21.16e}\n"), &clean.0[2]);
    assert_eq!(upper.reduce(&format!("--freedoms x,y,rz {flags}")).unwrap().text, expected);

    let label = |row: usize| format!("{},{}", (row - 1) / 3 + 1, [1, 2, 6][(row - 1) % 3]);
    let labelled = |row, column, value: f64| format!("{}, {}, {value:.16e}\r\n", label(row), label(column));
    let deck = "*Heading\n a bar\n** nodes\n*NODE, NSET=all\n1, 0., 0.\n 2, 5., 0.,\n3, 10., 0.\n9, 1., 1.\n*Element, type=B23\n1, 1, 2\n*Node Output\nU\n";
    assert_eq!(written(&labelled, deck).reduce(flags).unwrap().text, expected);
    for (deck, message) in [
        (deck.replace("3, 10.", "4, 10."), "the matrices have node 3, which is not in `n`"),
        (format!("{deck}*Instance, name=a, part=b\n1., 0., 0.\n"), "n:14: this `*instance` moves the nodes"),
    ] {
        let error = written(&labelled, &deck).reduce(flags).err().unwrap();
        assert!(error.starts_with(message), "{error}");
    }
    assert!(
        read("1,1, 1,1, 1.0\n-1,1, 1,1, 2.0\n")
            .unwrap_err()
            .starts_with("k:2: node -1 is one that the program has added")
    );
    assert!(read("1 1 1.0\n1 2\n").unwrap_err().starts_with("k:2: expected an entry like that on line 1"));
}
