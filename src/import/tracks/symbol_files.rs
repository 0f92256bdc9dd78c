//! Users' own symbols: single pictures, or the pages of an atlas.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use image::{GenericImageView, RgbaImage, imageops};

use crate::{
    import::{extension, files, images},
    scene::tracks::{MAX_SYMBOLS, Symbol},
};

/// No symbol is drawn from a larger picture, so none is kept.
const MAX_SIDE: u32 = 128;

/// Reads PNG files and folders of them. Without a `cell` size, each is a symbol that is named as
/// its file is. With one, each is a page of cells, named 0, 1 and so on through all the pages.
pub(super) fn load(sources: &[PathBuf], cell: Option<u32>) -> Result<Vec<Symbol>> {
    let mut symbols = Vec::new();
    for source in sources {
        for file in pictures_in(source).with_context(|| source.display().to_string())? {
            add(&mut symbols, &file, cell).with_context(|| file.display().to_string())?;
        }
    }
    Ok(symbols)
}

fn pictures_in(source: &Path) -> Result<Vec<PathBuf>> {
    if !source.is_dir() {
        return Ok(vec![source.to_owned()]);
    }
    let paths = fs::read_dir(source)?.map(|entry| Ok(entry?.path()));
    let mut paths: Vec<_> = paths.collect::<Result<_>>()?;
    paths.retain(|path| extension(path) == "png" && !name_of(path).starts_with('.'));
    // Shorter names first puts page2 before page10.
    paths.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    ensure!(!paths.is_empty(), "it holds no .png files; put one in it for each type of target");
    Ok(paths)
}

fn name_of(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn add(symbols: &mut Vec<Symbol>, file: &Path, cell: Option<u32>) -> Result<()> {
    let page = images::decode(&files::read(file)?)?;
    let (width, height) = page.dimensions();
    let (cell_width, cell_height) = cell.map_or((width, height), |side| (side, side));
    ensure!(
        width.is_multiple_of(cell_width) && height.is_multiple_of(cell_height),
        "its {width}x{height} pixels are no whole number of cells of {cell_width}; check \
         TrackOptions::symbol_cell"
    );
    let (columns, rows) = (width / cell_width, height / cell_height);
    let count = symbols.len() + (columns * rows) as usize;
    ensure!(
        count <= MAX_SYMBOLS,
        "it makes {count} symbols, and the limit is {MAX_SYMBOLS}; use fewer"
    );
    for at in 0..columns * rows {
        let (x, y) = (at % columns * cell_width, at / columns * cell_height);
        let image = Arc::new(shrunk(page.view(x, y, cell_width, cell_height).to_image()));
        let name = cell.map_or_else(|| name_of(file), |_| symbols.len().to_string());
        symbols.push(Symbol { name, image, color: [255; 3] });
    }
    Ok(())
}

fn shrunk(image: RgbaImage) -> RgbaImage {
    let longest = image.width().max(image.height());
    let fitted = |side: u32| (side * MAX_SIDE).div_ceil(longest);
    if longest <= MAX_SIDE {
        return image;
    }
    imageops::thumbnail(&image, fitted(image.width()), fitted(image.height()))
}
