//! The shipped models, cut and damaged at random. `DAMAGE_ROUNDS` in the environment makes the search longer.

use fastrand::Rng;
use flatmech_model_texts::FILES;
use serde_json::json;

use crate::client::Client;

const SCRAPS: [&str; 24] = [
    "{",
    "}",
    "(",
    ")",
    "[",
    "]",
    ";",
    ",",
    ".",
    "..",
    "|",
    "\"",
    "/*",
    "///",
    "\r\n",
    "\u{feff}",
    "😀",
    "0",
    "-",
    "%",
    "\ncomponent c(",
    "\nfor i in ",
    "\nreplace part ",
    "flatmechcursor",
];
const QUESTIONS: [&str; 6] =
    ["completion", "hover", "definition", "documentSymbol", "semanticTokens/full", "formatting"];

fn place(text: &str, rng: &mut Rng) -> usize {
    (0..=rng.usize(..=text.len())).rfind(|&byte| text.is_char_boundary(byte)).unwrap()
}

/// Gives the place of the damage.
fn damage(text: &mut String, rng: &mut Rng) -> usize {
    let at = place(text, rng);
    let end = text[at..].char_indices().nth(rng.usize(1..60)).map_or(text.len(), |(length, _)| at + length);
    match rng.u8(..5) {
        0 => text.truncate(at),
        1 => text.replace_range(at..end, ""),
        2 => text.insert_str(at, rng.choice(SCRAPS).unwrap()),
        3 => text.insert_str(at, &text.clone()[at..end]),
        _ => {
            // One word for another mostly still parses, and so reaches the check.
            let words =
                Vec::from_iter(text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty()));
            if let (Some(old), Some(new)) = (rng.choice(&words), rng.choice(&words)) {
                *text = text[..at].to_owned() + &text[at..].replacen(old, new, 1);
            }
        }
    }
    at
}

#[test]
fn the_server_answers_every_question_about_a_damaged_model() {
    let rounds = std::env::var("DAMAGE_ROUNDS").map_or(4, |rounds| rounds.parse().unwrap());
    let (mut client, mut with_errors) = (Client::start(), 0);
    for seed in 0..rounds * FILES.len() {
        let ((name, text), mut rng) = (FILES[seed % FILES.len()], Rng::with_seed(seed as u64));
        let mut text = text.to_owned();
        let at = (0..rng.u8(1..4)).map(|_| damage(&mut text, &mut rng)).last().unwrap();
        println!("seed {seed}: {name}");
        with_errors += usize::from(!client.edit(name, &text).is_empty());
        for question in QUESTIONS {
            client.ask(question, name, &text[..if rng.bool() { at } else { place(&text, &mut rng) }]);
        }
        client.notify("textDocument/didClose", json!({ "textDocument": { "uri": client.uri(name) } }));
    }
    assert!(with_errors > rounds * FILES.len() / 2, "only {with_errors} of the texts had errors");
    client.stop();
}
