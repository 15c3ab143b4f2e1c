pub fn draw() -> Result<(), ()> {
    Ok(())
}
