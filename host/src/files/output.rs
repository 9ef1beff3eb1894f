use std::borrow::Cow;
use std::fs;
use std::io::Write;
use std::path::Path;

use crate::Result;
use crate::error::in_file;

/// Writes a whole file or nothing: whatever goes wrong, an earlier file at `path` is intact.
pub fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    in_file(path, || {
        // Write through a symbolic link, not over it.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let earlier = fs::metadata(&target).ok();
        if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            // A device or a pipe has no contents to lose, and must not be renamed over.
            return Ok(fs::write(&target, contents)?);
        }
        let folder =
            target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let mut file =
            tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        if let Some(earlier) = earlier {
            file.as_file().set_permissions(earlier.permissions())?;
        }
        file.write_all(contents)?;
        file.as_file().sync_all()?;
        file.persist(&target).map_err(|failure| failure.error)?;
        Ok(())
    })
}

/// A name as a CSV cell that a spreadsheet will not run: a would-be formula gets a leading `'`.
pub fn spreadsheet_safe(name: &str) -> Cow<'_, str> {
    let is_formula = name.len() > 1 && name.starts_with(['=', '+', '-', '@', '\t', '\r']);
    if is_formula && name.parse::<f64>().is_err() { format!("'{name}").into() } else { name.into() }
}

/// Undoes [`spreadsheet_safe`], so that a table that labelfree wrote can be read back.
pub(super) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|name| spreadsheet_safe(name) == cell).unwrap_or(cell)
}
