//! Collections that never allocate once they are made.

use std::ops::{Deref, DerefMut};

/// A vector with a fixed room, which a clone keeps.
#[derive(Debug)]
pub struct Bounded<T> {
    items: Vec<T>,
    room: usize,
}

impl<T> Bounded<T> {
    pub fn new(room: usize) -> Self {
        Self { items: Vec::with_capacity(room), room }
    }

    pub fn spare(&self) -> usize {
        self.room - self.items.len()
    }

    /// Drops the item if there is no room.
    pub fn push(&mut self, item: T) {
        if self.items.len() < self.room {
            self.items.push(item);
        }
    }

    pub fn clear(&mut self) {
        self.items.clear();
    }

    pub fn retain(&mut self, keep: impl FnMut(&mut T) -> bool) {
        self.items.retain_mut(keep);
    }
}

impl<T: Clone> Clone for Bounded<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::new(self.room);
        copy.items.extend_from_slice(&self.items);
        copy
    }
}

impl<T> Deref for Bounded<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for Bounded<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

/// A queue of indices, in which each stands at most once.
#[derive(Clone, Debug)]
pub struct Worklist {
    ring: Box<[u32]>,
    listed: Box<[bool]>,
    first: usize,
    length: usize,
}

impl Worklist {
    pub fn new(indices: usize) -> Self {
        Self { ring: vec![0; indices].into(), listed: vec![false; indices].into(), first: 0, length: 0 }
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn push(&mut self, index: usize) {
        if !std::mem::replace(&mut self.listed[index], true) {
            self.ring[(self.first + self.length) % self.ring.len()] = index as u32;
            self.length += 1;
        }
    }

    pub fn pop(&mut self) -> Option<usize> {
        self.length = self.length.checked_sub(1)?;
        let index = self.ring[self.first] as usize;
        self.first = (self.first + 1) % self.ring.len();
        self.listed[index] = false;
        Some(index)
    }
}
