"""What the questions about losses share: is there a large group whose losses are below limits?"""
