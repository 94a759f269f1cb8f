//! A part of a long list.

use std::ops::Range;

use serde::Serialize;

use crate::error::Result;

#[derive(Debug, Serialize)]
pub struct Page<Item> {
    pub items: Vec<Item>,
    /// From 1.
    pub page: u32,
    pub pages: u32,
    pub total: u32,
}

impl<Item> Page<Item> {
    /// A list may have shrunk since the page was asked for, so the nearest page stands in.
    pub(super) fn read(
        total: u32,
        wanted: u32,
        size: u32,
        read: impl FnOnce(Range<u32>) -> Result<Vec<Item>>,
    ) -> Result<Self> {
        let pages = total.div_ceil(size).max(1);
        let page = wanted.clamp(1, pages);
        Ok(Self { items: read((page - 1) * size..total.min(page * size))?, page, pages, total })
    }

    pub(super) fn of<T>(
        all: &[T],
        wanted: u32,
        size: u32,
        item: impl Fn(&T) -> Result<Item>,
    ) -> Result<Self> {
        Self::read(all.len() as u32, wanted, size, |range| range.map(|at| item(&all[at as usize])).collect())
    }
}

#[test]
fn a_page_out_of_range_is_the_nearest_one() {
    let page = |all: &[u8], wanted| {
        let Page { items, page, pages, .. } = Page::of(all, wanted, 2, |item| Ok(*item)).unwrap();
        (items, page, pages)
    };
    assert_eq!(page(&[1, 2, 3], 0), (vec![1, 2], 1, 2));
    assert_eq!(page(&[1, 2, 3], u32::MAX), (vec![3], 2, 2));
    assert_eq!(page(&[], 5), (vec![], 1, 1));
}
