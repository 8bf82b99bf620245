use core::{fmt, ops::Deref};

/// Data that is static in a generated model and reference-counted in one read at run time.
/// Cloning never allocates.
pub struct Shared<T: ?Sized + 'static>(Owner<T>);

enum Owner<T: ?Sized + 'static> {
    Static(&'static T),
    #[cfg(feature = "alloc")]
    Counted(alloc::sync::Arc<T>),
}

/// A name or a message.
pub type Text = Shared<str>;
/// A list of metadata.
pub type List<T> = Shared<[T]>;

impl<T: ?Sized> Shared<T> {
    /// Wraps static data.
    pub const fn new(data: &'static T) -> Self {
        Self(Owner::Static(data))
    }
}

impl<T: ?Sized> Deref for Shared<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        match &self.0 {
            Owner::Static(data) => data,
            #[cfg(feature = "alloc")]
            Owner::Counted(data) => data,
        }
    }
}

impl<T: ?Sized> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(match &self.0 {
            Owner::Static(data) => Owner::Static(data),
            #[cfg(feature = "alloc")]
            Owner::Counted(data) => Owner::Counted(data.clone()),
        })
    }
}

impl<T: ?Sized + PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

#[cfg(feature = "alloc")]
impl Text {
    /// Copies text that is known only at run time.
    pub fn copy(text: &str) -> Self {
        Self(Owner::Counted(text.into()))
    }
}

#[cfg(feature = "alloc")]
impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(Owner::Counted(items.into_iter().collect()))
    }
}
