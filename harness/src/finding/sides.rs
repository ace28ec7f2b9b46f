//! The two sides of a comparison of declarations.

use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The C declarations, which are taken to be right.
    Reference,
    Bindings,
}

/// One value for each side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sides<T> {
    pub reference: T,
    pub bindings: T,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Reference, Side::Bindings];

    pub fn other(self) -> Side {
        match self {
            Side::Reference => Side::Bindings,
            Side::Bindings => Side::Reference,
        }
    }
}

impl<T> Sides<T> {
    pub fn new(reference: T, bindings: T) -> Sides<T> {
        Sides { reference, bindings }
    }

    pub fn from_fn(mut value: impl FnMut(Side) -> T) -> Sides<T> {
        Sides::new(value(Side::Reference), value(Side::Bindings))
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Sides<U> {
        Sides::new(change(self.reference), change(self.bindings))
    }

    pub fn as_ref(&self) -> Sides<&T> {
        Sides::new(&self.reference, &self.bindings)
    }

    /// The reference's and then the bindings', for a pattern to take apart.
    pub fn split(self) -> (T, T) {
        (self.reference, self.bindings)
    }

    pub fn any(self, mut test: impl FnMut(T) -> bool) -> bool {
        test(self.reference) || test(self.bindings)
    }

    pub fn all(self, mut test: impl FnMut(T) -> bool) -> bool {
        test(self.reference) && test(self.bindings)
    }

    pub fn differ(&self) -> bool
    where
        T: PartialEq,
    {
        self.reference != self.bindings
    }
}

impl<T> Sides<Option<T>> {
    pub fn both(self) -> Option<Sides<T>> {
        Some(Sides::new(self.reference?, self.bindings?))
    }
}

impl<T> Index<Side> for Sides<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Reference => &self.reference,
            Side::Bindings => &self.bindings,
        }
    }
}

impl<T> IndexMut<Side> for Sides<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::Reference => &mut self.reference,
            Side::Bindings => &mut self.bindings,
        }
    }
}
