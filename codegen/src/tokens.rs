//! Writes a macro's tokens as model text, so that one lexer reads both macros and files.

use proc_macro2::{Delimiter, Spacing, Span, TokenStream, TokenTree};

/// The text of some tokens, and where each token's text starts.
#[derive(Default)]
pub struct Transcript {
    pub text: String,
    spans: Vec<(usize, Span)>,
}

impl Transcript {
    pub fn of(tokens: TokenStream) -> Self {
        let mut transcript = Self::default();
        // A stack in place of recursion, as the nesting is not yet limited.
        let mut open = vec![(tokens.into_iter().peekable(), "", Span::call_site())];
        while let Some((tokens, closer, closer_span)) = open.last_mut() {
            match tokens.next() {
                None => {
                    transcript.push(closer, *closer_span);
                    open.pop();
                }
                Some(TokenTree::Group(group)) => {
                    let (opener, closer) = match group.delimiter() {
                        Delimiter::Parenthesis => ("( ", ") "),
                        Delimiter::Brace => ("{ ", "} "),
                        Delimiter::Bracket => ("[ ", "] "),
                        Delimiter::None => ("", ""),
                    };
                    transcript.push(opener, group.span_open());
                    open.push((group.stream().into_iter().peekable(), closer, group.span_close()));
                }
                Some(TokenTree::Punct(mark)) if mark.as_char() == '#' => {
                    let inner = tokens
                        .next_if(|token| matches!(token, TokenTree::Punct(bang) if bang.as_char() == '!'))
                        .is_some();
                    match tokens.next().as_ref().and_then(doc_text) {
                        Some(doc) => doc.split('\n').for_each(|line| {
                            transcript.push(&format!("//{}{line}\n", if inner { "!" } else { "/" }), mark.span())
                        }),
                        None => transcript.push("# ", mark.span()),
                    }
                }
                Some(TokenTree::Punct(mark)) => {
                    let after = if mark.as_char() == ';' {
                        "\n"
                    } else if mark.spacing() == Spacing::Joint {
                        ""
                    } else {
                        " "
                    };
                    transcript.push(&format!("{mark}{after}"), mark.span());
                }
                Some(token) => {
                    transcript.push(&format!("{} ", token.to_string().trim_start_matches("r#")), token.span())
                }
            }
        }
        transcript
    }

    fn push(&mut self, text: &str, span: Span) {
        if !text.is_empty() {
            self.spans.push((self.text.len(), span));
            self.text += text;
        }
    }

    /// The first and the last token of a run of bytes.
    pub fn tokens_at(&self, start: usize, end: usize) -> Option<[Span; 2]> {
        let at = |offset: usize| {
            Some(self.spans.get(self.spans.partition_point(|token| token.0 <= offset).checked_sub(1)?)?.1)
        };
        Some([at(start)?, at(end.saturating_sub(1).max(start))?])
    }
}

/// The words of a `[doc = ".."]` attribute.
fn doc_text(token: &TokenTree) -> Option<String> {
    let TokenTree::Group(group) = token else { return None };
    match &group.stream().into_iter().collect::<Vec<_>>()[..] {
        [TokenTree::Ident(name), _, words] if name == "doc" => {
            Some(syn::parse2::<syn::LitStr>(words.clone().into()).ok()?.value())
        }
        _ => None,
    }
}
