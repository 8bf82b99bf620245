//! What `mechanism!` does: parse its header, check the model, and write the module or the errors.

use std::path::PathBuf;

use flatmech_dsl::{Diagnostic, Errors, File, compile, with_deep_stack};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, LitStr, Token, Visibility};

use crate::metadata;
use crate::module::Code;
use crate::tokens::Transcript;

/// The path under which an inline model's text is kept. It lies in the crate's root folder.
const INLINE: &str = "<inline>";

struct Header {
    attributes: Vec<Attribute>,
    lanes: bool,
    visibility: Visibility,
    name: Ident,
    body: Body,
}

enum Body {
    Inline(Transcript),
    File(LitStr),
}

struct Headers(Vec<Header>);

impl Parse for Headers {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut headers = Vec::new();
        while !input.is_empty() {
            let (batch, attributes): (Vec<_>, _) =
                input.call(Attribute::parse_outer)?.into_iter().partition(|a| a.path().is_ident("batch"));
            let (visibility, _, name) = (input.parse()?, input.parse::<Token![mod]>()?, input.parse()?);
            let body = if input.peek(syn::token::Brace) {
                let TokenTree::Group(group) = input.parse()? else { return Err(input.error("expected `{`")) };
                Body::Inline(Transcript::of(group.stream()))
            } else {
                let (_, path, _) = (input.parse::<Token![=]>()?, input.parse()?, input.parse::<Option<Token![;]>>()?);
                Body::File(path)
            };
            headers.push(Header { attributes, lanes: !batch.is_empty(), visibility, name, body });
        }
        Ok(Self(headers))
    }
}

/// Expands one `mechanism!` call.
pub fn expand(input: TokenStream) -> TokenStream {
    match syn::parse2::<Headers>(input) {
        Ok(headers) => headers.0.iter().map(Header::module).collect(),
        Err(error) => error.into_compile_error(),
    }
}

impl Header {
    fn module(&self) -> TokenStream {
        let Self { attributes, visibility, name, .. } = self;
        let content = self.content().unwrap_or_else(|errors| {
            // A type with an error inside it hushes the errors that its uses would raise.
            let (first, rest) = (&errors[0], &errors[1..]);
            quote! {
                pub struct Invalid<const ERROR: usize> {}
                pub type Model = Invalid<{ #first }>;
                pub type Params = Model;
                pub type Inputs = Model;
                pub type Outputs = Model;
                #(#rest)*
            }
        });
        quote! {
            #(#attributes)*
            #[allow(unused, non_snake_case, unreachable_pub, missing_docs, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            #visibility mod #name { #content }
        }
    }

    fn content(&self) -> Result<TokenStream, Vec<TokenStream>> {
        let folder = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
        let read = |path: &str| flatmech_dsl::read_text(folder.join(path));
        let root = match &self.body {
            Body::Inline(transcript) => File::new(INLINE, transcript.text.clone()),
            Body::File(path) => match read(&path.value()) {
                Ok(text) => File::new(path.value(), text),
                Err(error) => {
                    let message =
                        format!("cannot read `{}`, which is relative to the crate's root: {error}", path.value());
                    return Err(vec![error_at([path.span(); 2], &message)]);
                }
            },
        };
        // Including a file makes cargo rebuild when it changes.
        let text_of = |File { path, text }: &File| match folder.join(path).to_string_lossy() {
            _ if path == INLINE || flatmech_dsl::is_built_in(path) => quote!(#text),
            on_disk => quote!({ let _ = ::core::include_bytes!(#on_disk); #text }),
        };
        let model = compile(&self.name.to_string(), root, &read).map_err(|errors| self.report(&errors))?;
        let (model, lanes) = (model.for_generated_code().unwrap_or(model), self.lanes);
        let code = with_deep_stack(|| Code::of(&model, lanes))
            .map_err(|error| vec![error_at([self.name.span(); 2], &error.to_string())])?;
        let (items, doc) = (code.items(&model), metadata::doc(&model.description.doc));
        let inner_doc: TokenStream = doc
            .into_iter()
            .flat_map(|token| if let TokenTree::Punct(_) = token { quote!(#!) } else { token.into() })
            .collect();
        let (paths, texts) = (model.sources().iter().map(|file| &file.path), model.sources().iter().map(text_of));
        let in_lanes = lanes.then(|| quote! {
 const IN_LANES: Option<::flatmech::__private::lanes::Runner> = Some(::flatmech::__private::lanes::in_lanes::<Self>);
});
        Ok(quote! {
            #inner_doc
            #items
            impl ::flatmech::__private::Sourced for Model {
                const SOURCES: &'static [(&'static str, &'static str)] = &[#((#paths, #texts)),*];
                #in_lanes
            }
        })
    }

    fn report(&self, errors: &Errors) -> Vec<TokenStream> {
        let place = |error: &Diagnostic| match &self.body {
            Body::Inline(transcript) if errors.files[error.span.file].path == INLINE => error_at(
                transcript.tokens_at(error.span.start, error.span.end).unwrap_or([self.name.span(); 2]),
                &error.message,
            ),
            Body::Inline(_) => error_at([self.name.span(); 2], &error.render(&errors.files)),
            Body::File(path) => error_at([path.span(); 2], &error.render(&errors.files)),
        };
        errors.list.iter().map(place).collect()
    }
}

/// An error that the compiler shows from the first span to the last.
fn error_at([first, last]: [Span; 2], message: &str) -> TokenStream {
    let (name, arguments) = (quote_spanned!(first=> ::core::compile_error!), quote_spanned!(last=> { #message }));
    quote!(#name #arguments)
}
